/* Adam (Kingma and Ba 2015), with PyTorch's default constants. */
#ifndef GT_TRAIN_ADAM_H
#define GT_TRAIN_ADAM_H

#include "policy/policy.h"

typedef struct gt_adam_kernel gt_adam_kernel;

typedef struct {
    const gt_adam_kernel *kernel;
    gt_policy *policy;
    float *gradient; /* [parameter_count]: the caller fills it before each step */
    float *mean;     /* [parameter_count]: the moving average of the gradient */
    float *square;   /* [parameter_count]: the moving average of its square */
    int64_t steps;
} gt_adam;

/* The step is compiled once for each instruction set, in adam_kernel.c. */
struct gt_adam_kernel {
    double (*step)(gt_adam *adam, double learning_rate, double max_norm);
};

gt_status gt_adam_init(gt_adam *adam, gt_policy *policy, gt_arena *arena, gt_error *error);

/* Updates the parameters, with the gradient clipped to `max_norm` unless that is 0. Returns the
 * gradient's norm before clipping, and changes nothing if that is not finite. */
double gt_adam_step(gt_adam *adam, double learning_rate, double max_norm);

#endif
