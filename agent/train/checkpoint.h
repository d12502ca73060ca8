/* The state of every start of PPO between two rounds. docs/files.md has the format. */
#ifndef GT_TRAIN_CHECKPOINT_H
#define GT_TRAIN_CHECKPOINT_H

#include "train/ppo.h"

/* What a run has used beside its starts' own steps. */
typedef struct {
    int64_t log_bytes; /* of progress.csv */
    int64_t pilot_ppo_steps, pilot_steps;
    double seconds;
} gt_run_totals;

json_t *gt_checkpoint_take(gt_ppo *starts, int count, gt_run_totals *ledger);
gt_status gt_checkpoint_restore(json_t *checkpoint, gt_ppo *starts, int count,
                                gt_run_totals *ledger, gt_error *error);

#endif
