/* A study's statistics, as JSON, as tidy tables and in words. */
#ifndef GT_STUDY_SUMMARY_H
#define GT_STUDY_SUMMARY_H

#include "study/grid.h"

/* A group's counts, and the statistics of its finished runs' scores. `solved` is the score that
 * solves the task, or NaN. NULL if memory runs out. */
json_t *gt_group_to_json(const gt_grid *grid, int group, double solved);

/* Writes runs.csv, groups.csv and result.json. */
gt_status gt_study_save(const gt_grid *grid, const json_t *values, gt_error *error);

void gt_study_describe(const json_t *values, gt_text *text);

#endif
