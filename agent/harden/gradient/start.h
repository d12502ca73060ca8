/* The formulas from which the policy gradient starts. Each action is a weighted sum of the inputs
 * and of some shared hinges, which are max(a weighted sum, 0). Unlike a branch, a hinge keeps the
 * actions continuous, so the gradient can move it. */
#ifndef GT_HARDEN_GRADIENT_START_H
#define GT_HARDEN_GRADIENT_START_H

#include "harden/evaluator.h"

/* Fits one to the evaluator's training samples. `like` gives the names of its inputs. With no
 * hinges it is a linear map. Where all the inputs would make it too long, it reads those that
 * predict the actions best. */
gt_status gt_fit_hinge_formula(const gt_evaluator *evaluator, const gt_rules *like, int hinges,
                               gt_random *random, gt_arena *arena, gt_rules **rules,
                               gt_error *error);

/* A random linear map, whose actions in these states have that standard deviation, as a share of
 * half their ranges. */
gt_status gt_random_linear_map(const gt_evaluator *evaluator, const gt_rules *like,
                               const gt_samples *states, double std, gt_random *random,
                               gt_arena *arena, gt_rules **rules, gt_error *error);

/* Fits the numbers of rules again, to these samples. */
gt_status gt_refit_formula(const gt_evaluator *evaluator, const gt_samples *samples, int steps,
                           gt_rules *rules, gt_error *error);

#endif
