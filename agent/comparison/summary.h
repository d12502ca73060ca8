/* The result of a comparison for people: a table of its rows, and what they show in sentences. */
#ifndef GT_COMPARISON_SUMMARY_H
#define GT_COMPARISON_SUMMARY_H

#include "base/json.h"

void gt_comparison_describe(const json_t *values, gt_text *text);

#endif
