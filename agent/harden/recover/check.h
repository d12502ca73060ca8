/* Comparing recovered rules with the teacher's answers. */
#ifndef GT_HARDEN_RECOVER_CHECK_H
#define GT_HARDEN_RECOVER_CHECK_H

#include "harden/recover/prober.h"

/* Gives every number the fewest digits that its measurement allows. */
void gt_round_measured_numbers(gt_rules *rules);

/* The sum over the samples of 1 - gt_action_agreement(). */
double gt_total_error(const gt_rules *rules, const gt_spaces *spaces, const gt_samples *visited);

/* Bisection cannot tell `>` from `>=`. So each comparison becomes the one that agrees better on the
 * visited states, or else the strict one. */
void gt_settle_comparisons(gt_rules *rules, const gt_spaces *spaces, const gt_samples *visited);

/* Whether the rules give the sample's action, apart from the rounding of their numbers. So it is
 * enough that they give it a very small step away. */
bool gt_rules_match_sample(const gt_prober *prober, const gt_rules *rules, const float *sample);

/* The number of different states among the samples of both stores. */
gt_status gt_count_states(const gt_samples *first, const gt_samples *second, int *count,
                          gt_error *error);

#endif
