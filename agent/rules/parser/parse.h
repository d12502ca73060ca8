/* From text to rules, without running it. Whatever is accepted means the same in Python. */
#ifndef GT_RULES_PARSER_PARSE_H
#define GT_RULES_PARSER_PARSE_H

#include "rules/rules.h"

/* Errors read `where:line:column: cause`. */
gt_status gt_rules_parse(const char *text, const char *where, gt_arena *arena, gt_rules **rules,
                         gt_error *error);

/* The same, where the first argument is known to be a task's state. Without START, a return such as
 * `(1, 0)` would else be read as one action. */
gt_status gt_rules_parse_with_state(const char *text, const char *where, gt_arena *arena,
                                    gt_rules **rules, gt_error *error);

#endif
