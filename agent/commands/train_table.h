/* The part of `train` that learns a table, where all observations and actions are discrete. */
#ifndef GT_COMMANDS_TRAIN_TABLE_H
#define GT_COMMANDS_TRAIN_TABLE_H

#include "train/job.h"

typedef struct {
    gt_tabular_result learnt;
    gt_model *model; /* the whole table as rules, or NULL if there is none */
    gt_episode_plan validation;
    gt_score score;      /* on those episodes */
    int64_t other_steps; /* of validation */
} gt_trained_table;

/* Learns a table, and checks it in real play, since the observation may not be Markov. If the task
 * is explored and the score is as forecast, it sets job->model and job->planned. Otherwise a note
 * says why PPO is to run too. `table` must be zeros, and outlive the job's hardening. Free it even
 * after a failure. */
gt_status gt_train_table(gt_job *job, gt_trained_table *table, gt_error *error);

/* After PPO, makes such a table job->model if it plays no worse than that. */
gt_status gt_keep_better_table(gt_job *job, gt_trained_table *table, gt_error *error);

void gt_trained_table_free(gt_trained_table *table);

#endif
