/* Users' names and text inside generated code, where they must stay names and text. */
#ifndef GT_BASE_SOURCE_H
#define GT_BASE_SOURCE_H

#include "base/arena.h"
#include "base/text.h"

/* Distinct ASCII identifiers that resemble `names`, start with a letter and are no keyword of
 * Python, or of C. NULL if the arena fails. */
const char *const *gt_identifiers(const char *const *names, int count, bool for_c, gt_arena *arena);

bool gt_is_python_keyword(const char *word);

/* Adds `words` so that they cannot end a comment or a line. */
void gt_text_add_comment(gt_text *text, const char *words);

#endif
