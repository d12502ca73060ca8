/* Collecting PPO's experience: stepping the environments with actions sampled from the policy. */
#ifndef GT_TRAIN_PPO_PPO_ROLLOUT_H
#define GT_TRAIN_PPO_PPO_ROLLOUT_H

#include "policy/batch.h"
#include "train/ppo/ppo_state.h"

/* Starts a new episode in every slot, and gives each slot its own branch of `random`. */
gt_status gt_ppo_reset_envs(gt_ppo *ppo, gt_random random, gt_error *error);

/* Takes a few random steps, to have running statistics before the first rollout. */
gt_status gt_ppo_warm_up(gt_ppo *ppo, gt_error *error);

/* Fills the buffer's transitions, and each record's observation, action and log-probability. */
gt_status gt_ppo_collect_rollout(gt_ppo *ppo, gt_error *error);

/* The records of `batch`, which has no order, as the critic reads them. They last until the next
 * call. */
gt_batch gt_ppo_critic_batch(const gt_ppo *ppo, const gt_batch *batch);

#endif
