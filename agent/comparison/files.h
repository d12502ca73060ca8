/* The folder that `compare -o` writes. No name in it is that of a run's file. */
#ifndef GT_COMPARISON_FILES_H
#define GT_COMPARISON_FILES_H

#include "base/files.h"
#include "config/settings.h"
#include "rollout/play.h"

/* Refuses what can be seen to be no place for the files. It changes nothing. */
gt_status gt_comparison_folder_check(const gt_output_settings *output, gt_error *error);

/* Makes the folder, and opens its table of episodes. */
gt_status gt_comparison_folder_open(const char *folder, gt_atomic_file *episode_file,
                                    gt_error *error);

/* Adds the episodes of one row of the result to that table. outcomes: [count] */
gt_status gt_comparison_write_episodes(gt_atomic_file *file, const json_t *row, bool with_header,
                                       const gt_episode_outcome *outcomes, int count,
                                       gt_error *error);

/* Writes the result and the table of its rows, and removes the chart of an earlier result. */
gt_status gt_comparison_save(const char *folder, const json_t *values, gt_error *error);

#endif
