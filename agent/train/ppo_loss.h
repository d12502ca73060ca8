/* PPO's two losses. Each is a gt_loss on one tile of a rollout buffer's records. */
#ifndef GT_TRAIN_PPO_LOSS_H
#define GT_TRAIN_PPO_LOSS_H

#include "policy/head.h"

/* The context of both losses. */
typedef struct {
    float sample_weight; /* 1 / the size of the minibatch */
    float clip_range;
    float entropy_coefficient;
    bool continuous;                /* whether the actions are continuous */
    const gt_output_bounds *bounds; /* of continuous actions */
    bool smooth_l1; /* whether the value loss is smooth L1, and not the squared error */

    /* Each minibatch adds its mean to these. */
    double loss; /* without the entropy bonus */
    double entropy;
    double approx_kl;
    double clip_fraction;
} gt_ppo_loss;

/* The clipped surrogate, less the entropy bonus. Continuous actions have a scheduled standard
 * deviation and so no entropy to learn: the action-bound penalty takes its place. */
double gt_ppo_policy_loss(void *context, gt_workspace *work);

/* Half the squared error. Smooth L1 goes on in a straight line past an error of 1. */
double gt_ppo_value_loss(void *context, gt_workspace *work);

#endif
