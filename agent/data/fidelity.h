/* How closely a student's actions follow a teacher's. */
#ifndef GT_DATA_FIDELITY_H
#define GT_DATA_FIDELITY_H

#include "base/moments.h"
#include "env/spaces.h"

/* A figure that does not apply, or that has no samples, is NaN. */
typedef struct {
    /* The share of equal discrete actions. For continuous ones it is 1 - mean absolute error /
     * (high - low), which wide bounds bring near 1 whatever the student does. */
    double accuracy;
    /* Of continuous actions: 1 - mean squared error / variance, averaged over the dimensions. */
    double r2;
    /* Of discrete actions: the accuracy of always taking the teacher's commonest one. */
    double commonest_share;
    /* What learning and simplifying go by: r2 for continuous actions, and otherwise accuracy. */
    double agreement;
} gt_fidelity;

/* Running sums over pairs of actions. Set `spaces`, and leave the rest as zeros. */
typedef struct {
    const gt_spaces *spaces;
    int count;
    double accuracy;
    int action_counts[GT_MAX_ACTIONS];     /* of the teacher's discrete actions */
    gt_moments targets[GT_MAX_ACTIONS];    /* of each dimension of its continuous action */
    double squared_errors[GT_MAX_ACTIONS]; /* in each dimension */
} gt_fidelity_sums;

/* Both actions are in the environment's units. The student's continuous action counts as the task
 * takes it, clipped to the bounds. */
void gt_fidelity_add(gt_fidelity_sums *sums, const float *teacher, const float *student);

gt_fidelity gt_fidelity_of(const gt_fidelity_sums *sums);

#endif
