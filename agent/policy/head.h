/* The action heads: from a policy's outputs to actions and their log-probabilities. In the
 * categorical one the outputs are probabilities, and an action is an index among them. */
#ifndef GT_POLICY_HEAD_H
#define GT_POLICY_HEAD_H

#include "policy/policy.h"

/* Draws an action for each lane from `noise`, uniform in [0, 1). */
void gt_head_sample(const gt_workspace *work, const gt_row *noise, gt_row *action);

void gt_head_log_probability(const gt_workspace *work, const gt_row *action, gt_row *result);
/* Sets work->d_output from the loss's derivative by that log-probability. */
void gt_head_log_probability_backward(gt_workspace *work, const gt_row *action,
                                      const gt_row *d_result);

/* Returns the entropy summed over the tile, and adds `d_entropy` times its gradient to
 * work->d_output. */
double gt_head_entropy(gt_workspace *work, float d_entropy);

/* The Gaussian head: the outputs are the means of amounts that are scaled to bounds of -1 and 1.
 * The density leaves out what does not depend on the means. amounts: [outputs] */
void gt_gaussian_log_density(const gt_workspace *work, const gt_row *amounts, const gt_row *spread,
                             gt_row *result);
void gt_gaussian_log_density_backward(gt_workspace *work, const gt_row *amounts,
                                      const gt_row *spread, const gt_row *d_result);

/* In place of the entropy: minus the squared distance of each mean past its bound, where clipping
 * would leave nothing to explore. */
double gt_gaussian_bound_penalty(gt_workspace *work, float d_freedom);

#endif
