/* The statistics of a group's scores over its seeds, with bootstrap confidence intervals. */
#ifndef GT_STUDY_STATISTICS_H
#define GT_STUDY_STATISTICS_H

#include "study/grid.h"

/* The keys of a run's result that a study lists and averages. */
enum { GT_STUDY_METRIC_COUNT = 11 };
extern const char *const gt_study_metrics[GT_STUDY_METRIC_COUNT];

/* Returns a group's counts and the statistics of its finished runs, or NULL if memory runs out.
 * `solved_score` is the score that solves the task, or NaN. */
json_t *gt_group_to_json(const gt_grid *grid, int group, double solved_score);

#endif
