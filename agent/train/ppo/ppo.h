/* One restart of PPO (Schulman et al. 2017).
 *
 * An iteration collects a rollout (ppo_rollout.h), computes its advantages (rollout_buffer.h), and
 * optimises the clipped surrogate for some epochs (ppo_update.h, ppo_loss.h). A round is several
 * iterations and then a validation. Each round resets every environment and derives its random
 * streams from its number, so a checkpoint between rounds needs no environment state, and no memory
 * of the actor's. */
#ifndef GT_TRAIN_PPO_PPO_H
#define GT_TRAIN_PPO_PPO_H

#include "train/ppo/ppo_state.h"

/* `ppo` must be zeros, and `plan` must outlive it. Close it even after a failure. */
gt_status gt_ppo_open(gt_ppo *ppo, const gt_ppo_plan *plan, int restart, gt_error *error);
void gt_ppo_close(gt_ppo *ppo);

/* Whether it has used up its steps, its episodes or its patience. */
bool gt_ppo_is_finished(const gt_ppo *ppo);

/* Learns for one round. It must not be finished. */
gt_status gt_ppo_learn_round(gt_ppo *ppo, gt_error *error);

#endif
