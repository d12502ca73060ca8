/* The rows of progress.csv, one for each iteration of PPO.
 *
 * A row's return is that of the episodes that began in its rollout. Those that ended in it would be
 * a biased sample, since the shortest end first after each round's reset. So a row waits until its
 * episodes have ended. If the round ends before that, it and the later rows have no return. */
#ifndef GT_TRAIN_PPO_LOG_H
#define GT_TRAIN_PPO_LOG_H

#include "train/ppo_state.h"

/* The first line of progress.csv, whose rows gather in ppo->log. */
extern const char GT_PPO_LOG_HEADER[];

/* Opens the row of the next iteration. */
gt_status gt_ppo_log_begin_row(gt_ppo *ppo, gt_error *error);

/* Call these after an episode's first step, and after its last. */
void gt_ppo_log_begin_episode(gt_ppo *ppo, gt_ppo_slot *slot);
void gt_ppo_log_end_episode(gt_ppo *ppo, const gt_ppo_slot *slot);

/* Gives the open row ppo->metrics, and prints the rows that need wait no longer. */
void gt_ppo_log_end_row(gt_ppo *ppo, bool ends_round);

#endif
