/* Puts a study's results into words. */
#ifndef GT_STUDY_SUMMARY_H
#define GT_STUDY_SUMMARY_H

#include "base/json.h"

/* `values` is the study's result, as result.json holds it. */
void gt_study_describe(const json_t *values, gt_text *text);

#endif
