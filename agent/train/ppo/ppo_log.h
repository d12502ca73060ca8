/* The rows of progress.csv, one for each iteration of PPO.
 *
 * A row's return is that of the episodes that began in its rollout. Those that ended in it would be
 * a biased sample, since the shortest end first after each round's reset. So a row waits until its
 * episodes have ended. If the round ends before that, it and the later rows get the mean of each
 * slot's last finished episode, in which short episodes count no more often than long ones. Where
 * a slot has finished none, they repeat the last figure. */
#ifndef GT_TRAIN_PPO_PPO_LOG_H
#define GT_TRAIN_PPO_PPO_LOG_H

#include "train/ppo/ppo_state.h"

/* The first line of progress.csv, whose rows gather in ppo->log. */
extern const char GT_PPO_LOG_HEADER[];

/* Opens the row of the next iteration. */
gt_status gt_ppo_log_begin_row(gt_ppo *ppo, gt_error *error);

/* Call these after an episode's first step, and after its last. */
void gt_ppo_log_begin_episode(gt_ppo *ppo, gt_ppo_slot *slot);
void gt_ppo_log_end_episode(gt_ppo *ppo, gt_ppo_slot *slot);

/* Leaves out every episode that has begun so far. Call it after the warm-up, in the first row. */
void gt_ppo_log_forget_episodes(gt_ppo *ppo);

/* Gives the open row ppo->metrics, and prints the rows that need wait no longer. */
void gt_ppo_log_end_row(gt_ppo *ppo, bool ends_round);

#endif
