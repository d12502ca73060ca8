/* Writes the files that hold a finished study's results. */
#ifndef GT_STUDY_RESULT_FILES_H
#define GT_STUDY_RESULT_FILES_H

#include "study/grid.h"

/* Writes runs.csv, groups.csv and last result.json, which holds `values`. */
gt_status gt_study_save(const gt_grid *grid, const json_t *values, gt_error *error);

#endif
