/* Routing a tile through one tree of a recurrent policy, and back. `pass` is an index of
 * scratch->passes, and x is [history, inputs]. */
#ifndef GT_POLICY_RECURRENT_ROUTE_H
#define GT_POLICY_RECURRENT_ROUTE_H

#include "policy/recurrent/scratch.h"

/* The index of the tree that a pass goes through. */
static inline int gt_pass_tree(int pass) {
    return pass == GT_CONSISTENCY_PASS ? GT_ACTION_TREE : pass;
}

/* The leaves' probabilities, after gt_pass_forward(). */
static inline const gt_row *gt_pass_leaves(const gt_workspace *work, int pass) {
    const gt_recurrent_scratch *scratch = work->scratch;
    const gt_tree *tree = &gt_recurrent_of(work)->trees[gt_pass_tree(pass)];
    return &scratch->passes[pass].route.reach[tree->topology.gates];
}

/* The derivatives by those, which the caller adds to before gt_pass_backward(). */
static inline gt_row *gt_pass_d_leaves(const gt_workspace *work, int pass) {
    const gt_recurrent_scratch *scratch = work->scratch;
    const gt_tree *tree = &gt_recurrent_of(work)->trees[gt_pass_tree(pass)];
    return &scratch->passes[pass].d_reach[tree->topology.gates];
}

/* Computes the leaves' probabilities, and clears their derivatives. */
void gt_pass_forward(gt_workspace *work, int pass, const gt_row *x);

/* Adds to the history's rows of d_x, and in the consistency pass to the expected inputs' rows. The
 * other rows may change too, and mean nothing. */
void gt_pass_backward(gt_workspace *work, int pass, const gt_row *x, gt_row *d_x);

#endif
