/* Users' names and text inside generated code, where they must stay names and text. */
#ifndef GT_EXPLAIN_SOURCE_H
#define GT_EXPLAIN_SOURCE_H

#include "base/arena.h"
#include "base/text.h"

/* Distinct ASCII identifiers that resemble `names`, start with a letter and are no Python keyword.
 * NULL if the arena fails. */
const char *const *gt_identifiers(const char *const *names, int count, gt_arena *arena);

/* Adds `words` so that they cannot end a comment or a line. */
void gt_text_add_comment(gt_text *text, const char *words);

#endif
