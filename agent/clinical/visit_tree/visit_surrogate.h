/* Fitting a small decision tree to what a soft recurrent tree would do at one visit. The patient's
 * history stays as it is, and the observations vary about what was expected of them. */
#ifndef GT_CLINICAL_VISIT_TREE_VISIT_SURROGATE_H
#define GT_CLINICAL_VISIT_TREE_VISIT_SURROGATE_H

#include "clinical/visit_tree/axis_tree.h"
#include "policy/actor.h"

typedef struct gt_surrogate gt_surrogate;

/* Allocates `tree`, and what it takes to fit it. The model must be a recurrent tree. */
gt_status gt_surrogate_open(const gt_model *model, gt_arena *arena, gt_axis_tree *tree,
                            gt_surrogate **surrogate, gt_error *error);

typedef struct {
    const gt_actor *actor; /* which has just acted on the visit */
    bool is_first;         /* whether it is the patient's first visit */
    bool uses_expected;    /* If not, the observations vary as they do among all patients. */
    bool fits_whole_tree;  /* If not, only the path that this visit takes is valid. */
} gt_surrogate_visit;

void gt_surrogate_fit(gt_surrogate *surrogate, gt_surrogate_visit visit, gt_axis_tree *tree);

#endif
