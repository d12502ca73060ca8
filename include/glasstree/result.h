/* What a command found: the object that `--json` prints, and the same in words. */
#ifndef GLASSTREE_RESULT_H
#define GLASSTREE_RESULT_H

#include <glasstree/status.h>

typedef struct gt_result gt_result;

/* The number under `key`, such as "return_mean", or NaN where there is none. A truth value is
 * 1 or 0. */
GT_API double gt_result_number(const gt_result *result, const char *key);

/* The whole result as one JSON object. The text lives as long as the result. */
GT_API const char *gt_result_json(const gt_result *result);

/* A few lines for people. The wording may change between releases. */
GT_API const char *gt_result_summary(const gt_result *result);

/* Frees a result. NULL is allowed. */
GT_API void gt_result_free(gt_result *result);

#endif
