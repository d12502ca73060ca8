#ifndef GT_BASE_RESULT_H
#define GT_BASE_RESULT_H

#include "base/json.h"

#include <glasstree/result.h>

/* Takes over `values` and `summary`, even on failure. `result` may be NULL. */
gt_status gt_result_create(json_t *values, gt_text *summary, gt_result **result, gt_error *error);

/* Adds a line for each of the "notes". */
void gt_result_add_notes(gt_text *summary, const json_t *values);

#endif
