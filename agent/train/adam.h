/* Adam (Kingma and Ba 2015), with PyTorch's default constants. */
#ifndef GT_TRAIN_ADAM_H
#define GT_TRAIN_ADAM_H

#include "policy/policy.h"

typedef struct {
    gt_policy *policy;
    float *gradient; /* [parameter_count], the caller's to fill before a step */
    float *mean;     /* [parameter_count] */
    float *square;   /* [parameter_count] */
    int64_t steps;
} gt_adam;

gt_status gt_adam_init(gt_adam *adam, gt_policy *policy, gt_arena *arena, gt_error *error);

/* Moves the parameters, with the gradient cut to `max_norm` unless that is 0. Returns the norm
 * before the cut, and moves nothing if it is not finite. */
double gt_adam_step(gt_adam *adam, double rate, double max_norm);

#endif
