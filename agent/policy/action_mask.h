/* Action masks in learning: the policy's probabilities, kept to the actions that are allowed. It is
 * the same as giving the other actions a logit of minus infinity, as MaskablePPO does. */
#ifndef GT_POLICY_ACTION_MASK_H
#define GT_POLICY_ACTION_MASK_H

#include "policy/policy.h"

/* Follows a forward pass. Gives the actions that are not allowed a probability of 0 in
 * work->output, and scales the others to a sum of 1. allowed: [outputs], of 0 and 1 */
void gt_action_mask_forward(gt_workspace *work, const gt_row *allowed);

/* Comes before the backward pass. Turns work->d_output into the derivative by the unmasked
 * probabilities, and puts those back into work->output. */
void gt_action_mask_backward(gt_workspace *work, const gt_row *allowed);

#endif
