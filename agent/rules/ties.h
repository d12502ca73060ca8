/* How rules read a float32. The float32 nearest to 0.1 is a hair above 0.1, and would fail
 * `dose <= 0.1`, where the person who gave it sees a tie. So a float32 that is the nearest to a
 * threshold is read as that threshold. Every other one keeps its exact value.
 *
 * The ties hold for all inputs alike, so that inputs which are equal stay equal. */
#ifndef GT_RULES_TIES_H
#define GT_RULES_TIES_H

#include "rules/rules.h"

typedef struct {
    int count;
    double *values; /* [count], rising; each has its own nearest float32, and differs from it */
} gt_ties;

/* The thresholds are the constant of each condition, and the value at which a condition that
 * depends on one input alone turns, such as 0.1 for `2 * dose <= 0.2`, or 0.1 and -0.1 for `abs(x)
 * < 0.1`. */
gt_status gt_ties_find(const gt_rules *rules, gt_arena *arena, gt_ties *ties, gt_error *error);

double gt_ties_widen(const gt_ties *ties, float value);

#endif
