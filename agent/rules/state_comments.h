/* Naming the states of rules with memory by how they are reached. */
#ifndef GT_RULES_STATE_COMMENTS_H
#define GT_RULES_STATE_COMMENTS_H

#include "base/text.h"
#include "rules/paths.h"
#include "rules/print.h"

/* Adds a comment such as "# state 1 follows lactate > 2" for each state but 0, which is that of
 * the first visit and follows all else. */
void gt_rules_describe_states(const gt_rules *rules, const gt_spaces *spaces,
                              const gt_schema *schema, gt_text *text);

/* The tests that lead along a path, joined by `and`, without those that a later one implies. `path`
 * may be NULL. */
void gt_print_path(const gt_printer *printer, const gt_branch *path);

#endif
