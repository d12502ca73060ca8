/* Finding where a leaf of a formula should give another discrete action, or other sums for a
 * continuous one. */
#ifndef GT_HARDEN_FORMULA_SPLITS_H
#define GT_HARDEN_FORMULA_SPLITS_H

#include "harden/formula/trials.h"

/* Gives the splits that gain most on the workspace's states, the best first. Each leaf offers
 * its best threshold on one input, and its best line through two. `penalty` is what a unit of
 * complexity must earn. `count` says how many are wanted, and then how many there are. trials:
 * [count], which get rules in the workspace's arena */
gt_status gt_find_splits(gt_formula_workspace *workspace, double penalty, gt_trial *trials,
                         int *count, gt_error *error);

#endif
