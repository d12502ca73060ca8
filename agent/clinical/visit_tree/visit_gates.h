/* Reducing a soft recurrent tree to a plain decision tree for one visit, as in appendix C.1 of
 * Pace, Chan and van der Schaar 2022. The patient's history is absorbed into each gate's bias, and
 * each gate keeps one observation, so it becomes a threshold on that observation. */
#ifndef GT_CLINICAL_VISIT_TREE_VISIT_GATES_H
#define GT_CLINICAL_VISIT_TREE_VISIT_GATES_H

#include "clinical/visit_tree/axis_tree.h"
#include "policy/actor.h"

/* Makes a tree with the shape and the leaves of the model's action tree, but with its gates yet to
 * be set. The model must be a recurrent tree. */
gt_status gt_visit_gates_prepare(const gt_model *model, gt_arena *arena, gt_axis_tree *visit_tree,
                                 gt_error *error);

/* Sets the gates for the visit that `actor` has just acted on. The previous action and running sums
 * count as history. The observations that a gate drops count as the model expected them under
 * GT_THRESHOLDS_EXPECTED, and otherwise as their means. A soft AND keeps its weakest term. */
void gt_visit_gates_set(const gt_actor *actor, int thresholds, gt_axis_tree *visit_tree);

#endif
