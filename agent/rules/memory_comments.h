/* Comments that say what the state of rules for a task stands for. */
#ifndef GT_RULES_MEMORY_COMMENTS_H
#define GT_RULES_MEMORY_COMMENTS_H

#include "base/text.h"
#include "rules/rules.h"

/* A number of the state that only takes a few constants gets a line for each, which says how it is
 * reached. One that holds an input's earlier value gets a line, unless its name says so. */
void gt_rules_describe_memory(const gt_rules *rules, const gt_spaces *spaces, gt_text *text);

#endif
