/* Raising the real return of rules, by an evolution strategy over their numbers. Each generation
 * plays mirrored pairs of candidates on the same fresh episodes, and moves to a weighted mean of
 * the best. The structure of the rules does not change. */
#ifndef GT_HARDEN_SEARCH_H
#define GT_HARDEN_SEARCH_H

#include "harden/evaluator.h"

typedef struct {
    double budget_share; /* of --search-steps, roughly */
    /* The size of a perturbation decays from one to the other, as shares of --search-radius. */
    double first_radius, last_radius;
} gt_search_plan;

/* `evaluation` must be a full evaluation of the rules. The rules change only for ones that evaluate
 * no worse, and it changes with them. */
gt_status gt_search(gt_evaluator *evaluator, gt_rules *rules, gt_evaluation *evaluation,
                    gt_search_plan plan, gt_random random, gt_error *error);

#endif
