/* Builds the gt_result that a command returns: its values as JSON, and a summary for people. */
#ifndef GT_BASE_RESULT_H
#define GT_BASE_RESULT_H

#include "base/json.h"

#include <glasstree/result.h>

/* Takes ownership of `values` and `summary`, even on failure. `result` may be NULL. */
gt_status gt_result_create(json_t *values, gt_text *summary, gt_result **result, gt_error *error);

/* Appends a line to the summary for each string under the key "notes" of `values`. */
void gt_result_add_notes(gt_text *summary, const json_t *values);

/* Adds each line of `notes` to the notes and the summary of a result, or else frees it. */
gt_status gt_result_append_notes(gt_result **result, const gt_text *notes, gt_error *error);

#endif
