/* Making rules easier to read while their objective holds: fewer conditions and fewer numbers.
 * rules/passes/edits.h has the edits, and this file decides which to make. */
#ifndef GT_HARDEN_SIMPLIFY_H
#define GT_HARDEN_SIMPLIFY_H

#include "harden/evaluator.h"

/* Makes the least harmful edits until the rules are within both limits, whatever that costs. */
gt_status gt_shrink_to(gt_evaluator *evaluator, gt_rules *rules, int max_conditions,
                       int max_numbers, gt_error *error);

/* Tries the edits from the least harmful on, and keeps those that leave the objective at
 * `min_objective` or above. It plays at most about `budget_share` of --search-steps. It takes the
 * evaluation of the rules, and leaves it that of the result. */
gt_status gt_simplify(gt_evaluator *evaluator, gt_rules *rules, gt_evaluation *evaluation,
                      double min_objective, double budget_share, gt_error *error);

#endif
