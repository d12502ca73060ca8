/* Makes users' names and text safe to put in generated code, where they must not become code. */
#ifndef GT_BASE_SOURCE_H
#define GT_BASE_SOURCE_H

#include "base/arena.h"
#include "base/text.h"

/* Returns distinct ASCII identifiers that resemble `names` and start with a letter. None is a
 * keyword of Python or, with `for_c`, of C. Returns NULL if the arena runs out of memory. */
const char *const *gt_identifiers(const char *const *names, int count, bool for_c, gt_arena *arena);

bool gt_is_python_keyword(const char *word);

/* Appends `words`, changed so that they cannot end a comment or a line. */
void gt_text_add_comment(gt_text *text, const char *words);

/* The same for Python alone. It keeps what only C would misread, so that names can be read back. */
void gt_text_add_python_comment(gt_text *text, const char *words);

#endif
