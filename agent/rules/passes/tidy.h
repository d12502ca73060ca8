/* Passes that change no action on any finite observation. Like every pass, they take any legal
 * rules, change them in place, and leave rules whose text parses. */
#ifndef GT_RULES_PASSES_TIDY_H
#define GT_RULES_PASSES_TIDY_H

#include "rules/rules.h"

/* Drops tests whose outcome is known, merges equal branches, and drops features that nothing
 * reads, statements that no path reaches, and fallbacks that go without saying. */
void gt_rules_tidy(gt_rules *rules);

/* Turns conditions round so that chains read as `elif`, and closes the gaps among the features
 * that are called f1, f2 and so on. */
gt_status gt_rules_polish(gt_rules *rules, gt_arena *arena, gt_error *error);

#endif
