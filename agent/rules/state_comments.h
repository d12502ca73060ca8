/* Naming the states of rules with memory by how they are reached. */
#ifndef GT_RULES_STATE_COMMENTS_H
#define GT_RULES_STATE_COMMENTS_H

#include "base/text.h"
#include "rules/rules.h"

/* Adds a comment such as "# state 1 follows lactate > 2" for each state but 0. */
void gt_rules_describe_states(const gt_rules *rules, gt_text *text);

#endif
