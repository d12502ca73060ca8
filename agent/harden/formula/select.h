/* Choosing which candidates are worth shortening into a formula. */
#ifndef GT_HARDEN_FORMULA_SELECT_H
#define GT_HARDEN_FORMULA_SELECT_H

#include "harden/candidates.h"

/* Each takes candidates that are evaluated and sorted. */

/* Leaves the result as the first candidate. */
gt_status gt_select_formula_by_return(gt_evaluator *evaluator, gt_candidate *candidates, int count,
                                      gt_random random, gt_error *error);

/* Shortens a few of them, which come first afterwards, sorted. It sets `*count` to their number. */
gt_status gt_select_formulas_by_agreement(gt_evaluator *evaluator, gt_candidate *candidates,
                                          int *count, gt_error *error);

#endif
