/* Finding the shortest formula that keeps the objective. Every unit of complexity must earn its
 * penalty, which gt_evaluator_penalty() gives.
 *
 * By return, a long formula is hard to tune, and its spare terms hide one another. So the best
 * candidates are first cut to their cores, under a much higher penalty. The best core then grows
 * and shrinks in turn. If it cannot catch up, the long formula is shortened instead. */
#ifndef GT_HARDEN_FORMULA_SHORTEN_H
#define GT_HARDEN_FORMULA_SHORTEN_H

#include "harden/candidates.h"

/* Leaves the result as the first of the candidates, which are sorted. It plays about that share of
 * --search-steps, and its searches start with that step size. */
gt_status gt_shorten_by_return(gt_evaluator *evaluator, gt_candidate *candidates, int count,
                               double budget_share, double radius, gt_random random,
                               gt_error *error);

gt_status gt_shorten_by_agreement(gt_evaluator *evaluator, gt_candidate *candidate,
                                  gt_error *error);

#endif
