/* Giving the numbers of rules fewer digits while their objective holds. */
#ifndef GT_HARDEN_ROUNDING_H
#define GT_HARDEN_ROUNDING_H

#include "harden/evaluator.h"

/* Scales the sums to natural sizes, and rounds each number to two digits or fewer, or to as many
 * more as it takes to keep `min_objective`. It takes the evaluation of the rules, and leaves it
 * that of the result. */
gt_status gt_round(gt_evaluator *evaluator, gt_rules *rules, gt_evaluation *evaluation,
                   double min_objective, gt_error *error);

#endif
