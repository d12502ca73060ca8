/* Finding where a leaf of a formula should give another discrete action. */
#ifndef GT_HARDEN_FORMULA_SPLITS_H
#define GT_HARDEN_FORMULA_SPLITS_H

#include "harden/formula/trials.h"

/* Gives the splits that put most of the workspace's states right, the best first. Each leaf offers
 * its best threshold on one input, and its best line through two. `count` says how many are wanted,
 * and then how many there are. rewrites: [count] */
gt_status gt_find_splits(gt_formula_workspace *workspace, gt_rewrite *rewrites, int *count,
                         gt_error *error);

#endif
