/* The arrangements of tests that the rewrites of rewrites.h look for, in rules in normal form. */
#ifndef GT_RULES_PASSES_REWRITE_PATTERNS_H
#define GT_RULES_PASSES_REWRITE_PATTERNS_H

#include "rules/rules.h"

/* Whether two tests lead to the same two branches. If so, `is_swapped` says in which order. */
bool gt_tests_lead_alike(const gt_rules *rules, const gt_statement *a, const gt_statement *b,
                         bool *is_swapped);

/* Whether two lists differ only in sums that can be combined in pairs. */
bool gt_lists_can_merge(const gt_rules *rules, int first, int second);

/* An `if` whose one branch is a test that can lead to a copy of its other branch. */
typedef struct {
    const gt_statement *inner;
    int shared, other;             /* lists */
    double outer_sign, inner_sign; /* of the margins, towards `shared` */
} gt_test_pair;

bool gt_find_test_pair(const gt_rules *rules, const gt_statement *outer, gt_test_pair *pair);

typedef struct {
    double threshold;
    int below, above; /* lists */
} gt_threshold_test;

/* The test has one condition, with <, <=, > or >=. */
gt_threshold_test gt_read_threshold(const gt_rules *rules, const gt_statement *test);

/* Two thresholds of one variable, on either side of 0, that part three branches. */
typedef struct {
    int variable;
    double half_width;
    int below, within, above; /* lists */
} gt_band;

bool gt_find_band(const gt_rules *rules, const gt_statement *outer, gt_band *band);

#endif
