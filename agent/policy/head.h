/* The action distributions: from a policy's outputs to actions, log-probabilities and entropy. Each
 * function works on the tile in `work`, after a forward pass. */
#ifndef GT_POLICY_HEAD_H
#define GT_POLICY_HEAD_H

#include "policy/policy.h"

/* ---- Categorical: the outputs are probabilities, and an action is an index among them. ---- */

/* Draws an action for each lane from `noise`, which is uniform in [0, 1). */
void gt_head_sample(const gt_workspace *work, const gt_row *noise, gt_row *action);

void gt_head_log_probability(const gt_workspace *work, const gt_row *action, gt_row *result);

/* Sets work->d_output from the loss's derivative by that log-probability. */
void gt_head_log_probability_backward(gt_workspace *work, const gt_row *action,
                                      const gt_row *d_result);

/* Returns the entropy summed over the tile, and adds `d_entropy` times its gradient to
 * work->d_output. */
double gt_head_entropy(gt_workspace *work, float d_entropy);

/* ---- Gaussian: the outputs are the means of a continuous action, scaled by the model. ---- */

/* The bounds of a continuous action, scaled as the policy's outputs are. */
typedef struct {
    float low[GT_MAX_ACTIONS];
    float high[GT_MAX_ACTIONS];
} gt_output_bounds;

void gt_output_bounds_init(gt_output_bounds *bounds, const struct gt_model *model);

/* The log-density, without its constant. It is 0 in a lane without a sample.
 * action: [outputs]   std: [outputs] */
void gt_gaussian_log_density(const gt_workspace *work, const gt_row *action, const float *std,
                             gt_row *result);

/* Sets work->d_output from the loss's derivative by that log-density, and adds to
 * d_log_std: [outputs]. */
void gt_gaussian_log_density_backward(gt_workspace *work, const gt_row *action, const float *std,
                                      const gt_row *d_result, double *d_log_std);

/* Returns minus the squared distance of the means beyond their bounds, summed over the tile, and
 * adds `d_result` times its gradient to work->d_output. It takes the place of the entropy bonus:
 * out there every sample is clipped to the same action, so nothing is explored. */
double gt_gaussian_bound_penalty(gt_workspace *work, const gt_output_bounds *bounds,
                                 float d_result);

#endif
