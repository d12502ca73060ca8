/* The comments above `def`, which name the task and the actions, and say how a table's columns
 * give the arguments. docs/rules.md lists them. */
#ifndef GT_RULES_HEADER_H
#define GT_RULES_HEADER_H

#include "data/schema.h"
#include "rules/rules.h"

/* `env` may be NULL. The actions are listed only if they go by name. */
void gt_header_print_task(const char *env, const gt_spaces *spaces, gt_text *text);

/* Names the observations whose arguments are spelt otherwise, and their keys where the names do not
 * show them. arguments: [observation_count] */
void gt_header_print_columns(const gt_spaces *spaces, const char *const *arguments, gt_text *text);

/* arguments: [input_count], identifiers */
void gt_header_print_schema(const gt_schema *schema, const char *const *arguments, gt_text *text);

/* In what follows, `text` is a whole rules file. */

/* What follows "# key" in the first comment that starts so, or NULL. */
char *gt_header_value(const char *text, const char *key, gt_arena *arena);

bool gt_header_has(const char *text, const char *key);

/* Whether a comment gives the fill or the codes of a table's column. */
bool gt_header_describes_table(const char *text);

/* The column that a comment names for an argument, or NULL. */
char *gt_header_column(const char *text, const char *argument, gt_arena *arena);

/* The key paths that comments give the arguments. *paths stays as it is if they give none. */
gt_status gt_header_key_paths(const char *text, const gt_rules *rules, gt_arena *arena,
                              const char *const **paths, gt_error *error);

/* Whether the rules are for a table of visits, and not for a task. */
bool gt_rules_read_visits(const char *text, const gt_rules *rules);

/* How a table of visits gives the arguments, by their names and by the comments. */
gt_status gt_header_schema(const char *text, const gt_rules *rules, gt_arena *arena,
                           gt_schema *schema, gt_error *error);

#endif
