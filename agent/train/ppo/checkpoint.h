/* Saving and restoring every restart of PPO between two rounds. docs/files.md has the format. */
#ifndef GT_TRAIN_PPO_CHECKPOINT_H
#define GT_TRAIN_PPO_CHECKPOINT_H

#include "train/ppo/ppo_state.h"

/* What a run has used, apart from the steps of its restarts. */
typedef struct {
    int64_t log_bytes;               /* the length of progress.csv */
    int64_t normalization_ppo_steps; /* that the run behind --normalize fixed learnt from */
    int64_t normalization_steps;     /* that it took in all */
    double seconds;
} gt_run_totals;

/* Changes none of its arguments. Returns NULL when out of memory.
 * restarts: [count] */
json_t *gt_checkpoint_take(gt_ppo *restarts, int count, gt_run_totals *totals);

/* The restarts must have been opened with the settings of the run that took the checkpoint. */
gt_status gt_checkpoint_restore(json_t *checkpoint, gt_ppo *restarts, int count,
                                gt_run_totals *totals, gt_error *error);

#endif
