/* The text that `glasstree fit` prints about its scores. */
#ifndef GT_COMMANDS_FIT_SUMMARY_H
#define GT_COMMANDS_FIT_SUMMARY_H

#include "base/json.h"

/* It needs only the values of result.json, so a finished run can be described again. */
void gt_fit_summarize(const json_t *values, gt_text *text);

/* Adds a note if the result's scores are far below a plain regression's, or no better than those of
 * past actions and time alone. */
void gt_fit_note_baselines(const json_t *scores, gt_text *notes);

#endif
