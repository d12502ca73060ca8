/* PPO's two losses. Each is a gt_loss on one tile of a rollout buffer's records. */
#ifndef GT_TRAIN_PPO_PPO_LOSS_H
#define GT_TRAIN_PPO_PPO_LOSS_H

#include "policy/head.h"

/* The context of both losses. */
typedef struct {
    float sample_weight; /* 1 / the size of the minibatch */
    float clip_range;
    float entropy_coefficient;
    bool continuous;                /* whether the actions are continuous */
    const gt_output_bounds *bounds; /* of continuous actions */
    const float *std;               /* [action_count]: that they were sampled with */
    bool smooth_l1; /* whether the value loss is smooth L1, and not the squared error */

    /* Each minibatch adds its mean to these. */
    double loss; /* without the entropy bonus */
    double entropy;
    double approx_kl;
    double clip_fraction;
    double d_log_std[GT_MAX_ACTIONS]; /* the loss's derivative by the logarithm of each `std` */
} gt_ppo_loss;

/* The clipped surrogate, less the entropy bonus. For continuous actions, a schedule keeps the
 * entropy up (exploration.h), and the action-bound penalty takes the place of the bonus. */
double gt_ppo_policy_loss(void *context, gt_workspace *work);

/* Half the squared error. Smooth L1 goes on in a straight line past an error of 1. */
double gt_ppo_value_loss(void *context, gt_workspace *work);

#endif
