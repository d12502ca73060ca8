/* Making rules smaller and rounder while their score holds. Each call takes the rules' verdict, and
 * leaves it that of the result. */
#ifndef GT_HARDEN_SIMPLIFY_H
#define GT_HARDEN_SIMPLIFY_H

#include "harden/evaluator.h"

/* Makes the least harmful edits until the rules are within both limits, whatever that costs. */
gt_status gt_shrink_to(gt_evaluator *judge, gt_rules *rules, int conditions, int numbers,
                       gt_error *error);

/* Tries the edits from the least harmful on, and keeps those after which the merit is `least` or
 * more. It plays about `share` of the search's steps at most. */
gt_status gt_simplify(gt_evaluator *judge, gt_rules *rules, gt_evaluation *verdict, double least,
                      double share, gt_error *error);

/* Scales to natural sizes, and rounds to three digits or fewer, or to as many more as it takes to
 * keep the merit at `least`. */
gt_status gt_round(gt_evaluator *judge, gt_rules *rules, gt_evaluation *verdict, double least,
                   gt_error *error);

#endif
