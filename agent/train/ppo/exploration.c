#include "train/ppo/exploration.h"

#include "base/floats.h"

/* The schedule falls geometrically, to this share of its first value. */
static const double FINAL_SHARE = 0.25;

/* The Fisher information of a log standard deviation is constant, so plain gradient steps are
 * natural ones and need no Adam. */
static const double LEARNING_RATE = 0.3;

/* Less noise nearly always earns more at once, so a free factor would end the exploration early. */
static const double MAX_FACTOR = 2;

void gt_exploration_begin(gt_exploration *exploration, double first_std, double progress) {
    const double scheduled = first_std * pow(FINAL_SHARE, progress);
    for (int k = 0; k < exploration->count; k++) {
        exploration->std[k] = (float)(scheduled * exp((double)exploration->log_factors[k]));
    }
}

void gt_exploration_learn(gt_exploration *exploration, const double *d_log_std, double weight) {
    const double limit = log(MAX_FACTOR);
    for (int k = 0; k < exploration->count; k++) {
        const double moved = exploration->log_factors[k] - LEARNING_RATE * weight * d_log_std[k];
        exploration->log_factors[k] = (float)gt_clamp(moved, -limit, limit);
    }
}
