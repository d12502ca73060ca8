/* The paper's tree for one visit (appendix C.1): the history is folded into each gate's constant,
 * and each gate keeps one observation. */
#ifndef GT_CLINICAL_VISIT_GATES_H
#define GT_CLINICAL_VISIT_GATES_H

#include "policy/actor.h"
#include "policy/model.h"
#include "policy/recurrent/recurrent.h"

/* A tree to fold into: the model's action tree and leaves, with no memory. Refuses other models. */
gt_status gt_visit_gates_prepare(const gt_model *model, gt_arena *arena, gt_recurrent **folded,
                                 gt_error *error);

/* Sets its gates for the visit that `reader` has just read. The previous action and running sums
 * count as history. Under GT_THRESHOLDS_EXPECTED the other observations count as they were
 * expected, and otherwise as their means. A soft AND keeps its weakest term. */
void gt_visit_gates_set(const gt_actor *reader, int thresholds, gt_recurrent *folded);

#endif
