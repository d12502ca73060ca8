/* All the restarts of PPO in one job. They learn side by side, a round at a time. Between rounds
 * the job's folder gets their logs, a checkpoint and the best model so far. */
#ifndef GT_TRAIN_PPO_PPO_RESTARTS_H
#define GT_TRAIN_PPO_PPO_RESTARTS_H

#include "train/job.h"
#include "train/ppo/checkpoint.h"

typedef struct {
    gt_job *job;
    gt_arena arena;
    gt_ppo_plan plan;
    gt_ppo *each; /* [count] */
    int count;
    int parallel; /* how many of them learn at once */
    gt_run_totals totals;
    json_t *checkpoint; /* of the last whole round, until it is written */
} gt_ppo_restarts;

/* Sets plan.threads to each restart's share of `threads`. `restarts` must be zeros. Close it even
 * after a failure. */
gt_status gt_ppo_restarts_open(gt_ppo_restarts *restarts, gt_job *job, gt_ppo_plan plan,
                               int threads, gt_error *error);
void gt_ppo_restarts_close(gt_ppo_restarts *restarts);

/* Restores the checkpoint of a resumed run, and says whether there was one. */
gt_status gt_ppo_restarts_resume(gt_ppo_restarts *restarts, bool *resumed, gt_error *error);

/* Learns until the restarts have used `total_steps` between them, and makes the best model by
 * validation the job's. */
gt_status gt_ppo_restarts_learn(gt_ppo_restarts *restarts, int64_t total_steps, gt_error *error);

/* After a failure or an interrupt, saves what was learnt, and adds to the message where it is. */
void gt_ppo_restarts_save_after_failure(gt_ppo_restarts *restarts, gt_error *error);

#endif
