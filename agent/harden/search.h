/* Raising the real return of rules, by CMA-ES (cma.h) over their numbers (coordinates.h). The
 * candidates of a generation play the same fresh episodes, and more of them as their differences
 * sink into the noise. The structure of the rules does not change. */
#ifndef GT_HARDEN_SEARCH_H
#define GT_HARDEN_SEARCH_H

#include "harden/evaluator.h"

typedef struct gt_search gt_search;

/* Starts a search at these rules, which lives in `arena`. Its first step size is `radius`, in
 * standard deviations of a sum. */
gt_status gt_search_create(gt_evaluator *evaluator, gt_rules *rules, double radius,
                           gt_random random, gt_arena *arena, gt_search **search, gt_error *error);

/* Before it runs, this scales its steps by those states, and not by the ones that the rules visit.
 */
gt_status gt_search_scale_by(gt_search *search, const gt_samples *states, gt_arena *arena,
                             gt_error *error);

/* Lets a candidate play a single episode, for as long as two rank the candidates alike. */
void gt_search_spare_episodes(gt_search *search);

/* Says, before it runs, that the rules are near an optimum already. */
void gt_search_expect_tuned(gt_search *search);

/* Goes on for about that share of --search-steps, or until it has converged. `rules` are those that
 * it started at, or that it last gave, and `evaluation` is their full evaluation. They change only
 * for ones that evaluate no worse, and it changes with them. */
gt_status gt_search_run(gt_search *search, double budget_share, gt_rules *rules,
                        gt_evaluation *evaluation, gt_error *error);

/* The step size that it has adapted to. */
double gt_search_radius(const gt_search *search);

#endif
