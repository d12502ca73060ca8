/* Passes that change no action on any finite observation. Like every pass, they take any legal
 * rules, change them in place, and leave rules whose text parses. */
#ifndef GT_RULES_PASSES_TIDY_H
#define GT_RULES_PASSES_TIDY_H

#include "rules/rules.h"

/* Drops tests whose outcome is known and comparisons of mere numbers, merges equal branches, and
 * drops features that nothing reads, statements that no path reaches, and fallbacks that go without
 * saying. */
void gt_rules_tidy(gt_rules *rules);

/* Puts the branch with fewer tests first, so that chains read as `elif`. Between equals, it makes
 * the comparison > or >=. */
void gt_rules_order_branches(gt_rules *rules);

/* Whether two lists are printed alike. */
bool gt_lists_equal(const gt_rules *rules, int first, int second);

#endif
