/* A soft model that reads remembered features, together with the memory that makes them. It only
 * acts. To learn on, the two are taken apart again (wide_model.h). */
#ifndef GT_POLICY_REMEMBERING_H
#define GT_POLICY_REMEMBERING_H

#include "policy/model.h"
#include "rules/memory/memory.h"

typedef struct {
    gt_policy policy;
    gt_memory *memory;
    gt_model *inner; /* Its observations are the task's, and then the features. */
} gt_remembering;

extern const gt_policy_class gt_remembering_class;

/* Returns NULL for a policy of another kind. */
static inline const gt_remembering *gt_as_remembering(const gt_policy *policy) {
    return policy->kind == &gt_remembering_class ? (const gt_remembering *)policy : NULL;
}

/* A new model of the task's own observations, with copies of both. */
gt_status gt_remembering_create(const gt_model *inner, const gt_memory *memory, gt_model **model,
                                gt_error *error);

#endif
