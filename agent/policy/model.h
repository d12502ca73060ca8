/* A model from the inside, and acting with it. */
#ifndef GT_POLICY_MODEL_H
#define GT_POLICY_MODEL_H

#include "base/moments.h"
#include "data/schema.h"
#include "env/spaces.h"
#include "policy/policy.h"

#include <glasstree/model.h>

/* The policy reads (observation - mean) / scale. Nothing is clipped, so a gate stays linear in the
 * task's own units. */
struct gt_model {
    gt_arena arena;
    const char *env; /* may be NULL */
    gt_spaces spaces;
    gt_mode mode;
    /* [observation_count + action_count]. A continuous action is mean + scale * the output. */
    float *mean, *scale;
    gt_schema *schema; /* of a model of patients' visits, or NULL */
    gt_policy *policy;
};

/* A model with no normalisation. The caller builds its policy in its arena. */
gt_status gt_model_create(const char *env, const gt_spaces *spaces, gt_model **model,
                          gt_error *error);

gt_status gt_model_clone(const gt_model *model, gt_model **clone, gt_error *error);

/* As its file has it. */
json_t *gt_model_to_json(const gt_model *model);

/* Makes the model one for those spaces, or refuses. The names are for the message. */
gt_status gt_model_adapt(gt_model *model, const char *name, const gt_spaces *task,
                         const char *task_name, gt_error *error);

/* Observation i becomes what observation order[i] was. */
gt_status gt_model_reorder(gt_model *model, const int *order, gt_error *error);

/* Copies the parameters and the normalisation between two models of one shape. */
void gt_model_assign(gt_model *to, const gt_model *from);
void gt_model_assign_normalization(gt_model *to, const gt_model *from);

/* observed: [observation_count] */
void gt_model_fit_normalization(gt_model *model, const gt_moments *observed);

/* observations: [count][observation_count]   records: [count][width], of which it fills the start
 */
void gt_model_normalize(const gt_model *model, const float *observations, int count, float *records,
                        int width);

/* The reading that an option asks for. Rules have only their own. */
gt_mode gt_model_mode(const gt_model *model, int asked);

/* A continuous action from the policy's output. */
static inline double gt_model_unscale_action(const gt_model *model, int index, double output) {
    const int at = model->spaces.observation_count + index;
    const double amount = model->mean[at] + model->scale[at] * output;
    return model->schema ? gt_bound(amount, model->schema->action_range)
                         : gt_clamp(amount, model->spaces.low[index], model->spaces.high[index]);
}

#endif
