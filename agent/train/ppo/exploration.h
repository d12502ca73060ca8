/* The standard deviations with which PPO samples continuous actions. Each is a schedule times a
 * factor that is learnt for that action. The schedule falls over the run, so that the policy ends
 * up acting well without noise, as its rules must. */
#ifndef GT_TRAIN_PPO_EXPLORATION_H
#define GT_TRAIN_PPO_EXPLORATION_H

#include "env/spaces.h"

typedef struct {
    int count; /* 0 for discrete actions */
    float log_factors[GT_MAX_ACTIONS];
    float std[GT_MAX_ACTIONS]; /* of this iteration */
} gt_exploration;

/* Sets `std` for an iteration. `progress` is the share of the run that is done. */
void gt_exploration_begin(gt_exploration *exploration, double first_std, double progress);

/* Takes one step against the loss's gradient, which is `weight` times d_log_std: [count]. */
void gt_exploration_learn(gt_exploration *exploration, const double *d_log_std, double weight);

#endif
