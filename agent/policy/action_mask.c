#include "policy/action_mask.h"

/* It is added to each allowed probability, so that their sum is above 0 even where the policy is
 * sure of an action that is not allowed. Its inverse must be safe to square in a float. */
static const float PROBABILITY_EPSILON = 1e-9F;

/* 1 over the sum of the allowed probabilities. A lane without a sample allows no action. */
static gt_row inverse_totals(const gt_workspace *work, const gt_row *allowed) {
    gt_row totals = {0};
    for (int action = 0; action < work->policy->outputs; action++) {
        for (int lane = 0; lane < GT_TILE; lane++) {
            const float probability = work->unmasked[action].at[lane] + PROBABILITY_EPSILON;
            totals.at[lane] += allowed[action].at[lane] * probability;
        }
    }
    for (int lane = 0; lane < GT_TILE; lane++) {
        totals.at[lane] = 1 / GT_MAX(PROBABILITY_EPSILON, totals.at[lane]);
    }
    return totals;
}

void gt_action_mask_forward(gt_workspace *work, const gt_row *allowed) {
    const int actions = work->policy->outputs;
    for (int action = 0; action < actions; action++) {
        work->unmasked[action] = work->output[action];
    }
    const gt_row inverse = inverse_totals(work, allowed);
    for (int action = 0; action < actions; action++) {
        for (int lane = 0; lane < GT_TILE; lane++) {
            const float probability = work->unmasked[action].at[lane] + PROBABILITY_EPSILON;
            work->output[action].at[lane] =
                allowed[action].at[lane] * probability * inverse.at[lane];
        }
    }
}

/* For q = allowed * p / total, d_p = allowed * (d_q - sum(q * d_q)) / total. */
void gt_action_mask_backward(gt_workspace *work, const gt_row *allowed) {
    const int actions = work->policy->outputs;
    gt_row mean = {0};
    for (int action = 0; action < actions; action++) {
        for (int lane = 0; lane < GT_TILE; lane++) {
            mean.at[lane] += work->output[action].at[lane] * work->d_output[action].at[lane];
        }
    }
    const gt_row inverse = inverse_totals(work, allowed);
    for (int action = 0; action < actions; action++) {
        gt_row *d_output = &work->d_output[action];
        for (int lane = 0; lane < GT_TILE; lane++) {
            d_output->at[lane] =
                allowed[action].at[lane] * (d_output->at[lane] - mean.at[lane]) * inverse.at[lane];
        }
        work->output[action] = work->unmasked[action];
    }
}
