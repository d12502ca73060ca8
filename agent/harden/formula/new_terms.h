/* Finding the parts that a formula would gain most from. Any sum may get a constant, an input, the
 * abs() of one, or the product of two. A test between two actions may get a dead band. Each part is
 * tried with a small weight of either sign, or with two widths. */
#ifndef GT_HARDEN_FORMULA_NEW_TERMS_H
#define GT_HARDEN_FORMULA_NEW_TERMS_H

#include "harden/formula/trials.h"

/* Gives up to `*count` rewrites, the best first, and sets `*count` to their number. `evaluation` is
 * the formula's. By return, it plays about that share of --search-steps, and finds none if that is
 * too little. */
gt_status gt_find_new_terms(gt_formula_workspace *workspace, const gt_evaluation *evaluation,
                            double budget_share, gt_random *random, gt_rewrite *rewrites,
                            int *count, gt_error *error);

#endif
