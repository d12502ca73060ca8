/* A plain tree that is grown from the root, as by CART, with tests on one input or two. Gradients
 * seldom find the small islands of a ragged teacher, and this does. */
#ifndef GT_HARDEN_FORMULA_GREEDY_TREE_H
#define GT_HARDEN_FORMULA_GREEDY_TREE_H

#include "harden/evaluator.h"

/* Fits it to the evaluator's training samples. `like` are any rules for the same task. It is NULL
 * for continuous actions, and with masks. */
gt_status gt_grow_greedy_tree(const gt_rules *like, const gt_evaluator *evaluator, gt_arena *arena,
                              gt_rules **tree, gt_error *error);

#endif
