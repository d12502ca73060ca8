/* Learning from a rollout: some epochs of minibatch steps, for the actor and for the critic. Once
 * the advantages are fixed the two share nothing, so they learn on a thread each. */
#ifndef GT_TRAIN_PPO_PPO_UPDATE_H
#define GT_TRAIN_PPO_PPO_UPDATE_H

#include "train/ppo/ppo_state.h"

/* Records the losses in ppo->metrics. `annealing` multiplies both learning rates and the
 * entropy coefficient. */
gt_status gt_ppo_update(gt_ppo *ppo, double annealing, gt_error *error);

#endif
