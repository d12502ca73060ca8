/* The result of a command: the object that `--json` prints, and a readable summary. */
#ifndef GLASSTREE_RESULT_H
#define GLASSTREE_RESULT_H

#include <glasstree/status.h>

typedef struct gt_result gt_result;

/* Returns the number under `key`, such as "return_mean", or NaN if there is none. A boolean is
 * returned as 1 or 0. */
GT_API double gt_result_number(const gt_result *result, const char *key);

/* Returns the whole result as one JSON object. The text is valid until the result is freed. */
GT_API const char *gt_result_json(const gt_result *result);

/* Returns a short readable summary. The wording may change between releases. */
GT_API const char *gt_result_summary(const gt_result *result);

/* Returns warning number `index`, counted from 0, or NULL past the last. These are the sentences
 * under "notes". The text is valid until the result is freed. */
GT_API const char *gt_result_note(const gt_result *result, int index);

/* Frees a result. NULL is allowed. */
GT_API void gt_result_free(gt_result *result);

#endif
