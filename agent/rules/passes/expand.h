/* A pass that writes every feature out where it is read, which leaves a plain tree. No action
 * changes, beyond rounding. */
#ifndef GT_RULES_PASSES_EXPAND_H
#define GT_RULES_PASSES_EXPAND_H

#include "rules/rules.h"

/* A test that follows another is repeated in each of its branches, so the tree may have 2 to the
 * power of the rules' conditions. The rules have no memory. */
gt_status gt_rules_expand(const gt_rules *rules, gt_arena *arena, gt_rules **tree, gt_error *error);

/* The same, but the features that are assigned once, before the first test, stay. */
gt_status gt_rules_expand_branches(const gt_rules *rules, gt_arena *arena, gt_rules **tree,
                                   gt_error *error);

double gt_rules_count_expanded_leaves(const gt_rules *rules);

/* An upper bound on the operations along one path of that tree. */
double gt_rules_count_expanded_operations(const gt_rules *rules);

#endif
