/* Dropping many terms at once, by agreement. One pass ranks them all, and only a few
 * cuts of that ranking are fitted and measured. */
#ifndef GT_HARDEN_FORMULA_THINNING_H
#define GT_HARDEN_FORMULA_THINNING_H

#include "harden/formula/trials.h"

/* Takes the rewrites that drop a term of a long sum out of the list, and lowers `*count`. If
 * dropping some terms pays, `thinned` is the result, in the workspace's arena. Otherwise it is
 * NULL. */
gt_status gt_thin_formula(gt_formula_workspace *workspace, double penalty, gt_rewrite *rewrites,
                          int *count, gt_rules **thinned, gt_error *error);

#endif
