#include "policy/head.h"

#include "policy/model.h"

/* The action is the last one whose share of the cumulative probability starts at or below the
 * noise. It must have a share, since rounding can leave the sum below the noise while the last
 * action is masked. The loop needs no branch, so it is vectorised. */
void gt_head_sample(const gt_workspace *work, const gt_row *noise, gt_row *action) {
    gt_row cumulative = work->output[0];
    gt_row chosen = {0};
    for (int index = 1; index < work->policy->outputs; index++) {
        for (int lane = 0; lane < GT_TILE; lane++) {
            const float probability = work->output[index].at[lane];
            const float start = probability > 0 ? cumulative.at[lane] : INFINITY;
            chosen.at[lane] = noise->at[lane] >= start ? (float)index : chosen.at[lane];
            cumulative.at[lane] += probability;
        }
    }
    *action = chosen;
}

void gt_head_log_probability(const gt_workspace *work, const gt_row *action, gt_row *result) {
    gt_row probability;
    for (int lane = 0; lane < GT_TILE; lane++) {
        probability.at[lane] = work->output[(int)action->at[lane]].at[lane];
    }
    work->kernel->log(&probability, result, 1);
}

void gt_head_log_probability_backward(gt_workspace *work, const gt_row *action,
                                      const gt_row *d_result) {
    for (int index = 0; index < work->policy->outputs; index++) {
        work->d_output[index] = (gt_row){0};
    }
    for (int lane = 0; lane < GT_TILE; lane++) {
        int index = (int)action->at[lane];
        float probability = work->output[index].at[lane];
        work->d_output[index].at[lane] =
            d_result->at[lane] / GT_MAX(GT_MIN_PROBABILITY, probability);
    }
}

double gt_head_entropy(gt_workspace *work, float d_entropy) {
    const gt_row mask = *work->mask;
    gt_row entropy = {0};
    for (int index = 0; index < work->policy->outputs; index++) {
        const gt_row probability = work->output[index];
        gt_row *d_probability = &work->d_output[index];
        gt_row log_probability;
        work->kernel->log(&probability, &log_probability, 1);
        for (int lane = 0; lane < GT_TILE; lane++) {
            entropy.at[lane] -= mask.at[lane] * probability.at[lane] * log_probability.at[lane];
            d_probability->at[lane] -= mask.at[lane] * d_entropy * (log_probability.at[lane] + 1);
        }
    }
    return work->kernel->sum(&entropy);
}

/* 1 over the variance, or 0 in a lane without a sample, whose standard deviation is 0. */
static float precision_at(const gt_row *std, int lane) {
    return std->at[lane] > 0 ? 1 / (std->at[lane] * std->at[lane]) : 0;
}

void gt_gaussian_log_density(const gt_workspace *work, const gt_row *action, const gt_row *std,
                             gt_row *result) {
    gt_row sum = {0};
    for (int k = 0; k < work->policy->outputs; k++) {
        for (int lane = 0; lane < GT_TILE; lane++) {
            const float residual = action[k].at[lane] - work->output[k].at[lane];
            sum.at[lane] -= residual * residual * precision_at(std, lane) / 2;
        }
    }
    *result = sum;
}

void gt_gaussian_log_density_backward(gt_workspace *work, const gt_row *action, const gt_row *std,
                                      const gt_row *d_result) {
    for (int k = 0; k < work->policy->outputs; k++) {
        gt_row d_mean;
        for (int lane = 0; lane < GT_TILE; lane++) {
            d_mean.at[lane] = d_result->at[lane] * (action[k].at[lane] - work->output[k].at[lane]) *
                              precision_at(std, lane);
        }
        work->d_output[k] = d_mean;
    }
}

void gt_output_bounds_init(gt_output_bounds *bounds, const gt_model *model) {
    const gt_spaces *spaces = &model->spaces;
    for (int k = 0; k < spaces->action_count; k++) {
        const int position = spaces->observation_count + k;
        bounds->low[k] = (spaces->low[k] - model->mean[position]) / model->scale[position];
        bounds->high[k] = (spaces->high[k] - model->mean[position]) / model->scale[position];
    }
}

double gt_gaussian_bound_penalty(gt_workspace *work, const gt_output_bounds *bounds,
                                 float d_result) {
    gt_row result = {0};
    for (int k = 0; k < work->policy->outputs; k++) {
        const float low = bounds->low[k];
        const float high = bounds->high[k];
        for (int lane = 0; lane < GT_TILE; lane++) {
            const float mean = work->output[k].at[lane];
            const float excess = work->mask->at[lane] * (mean - GT_MIN(high, GT_MAX(low, mean)));
            result.at[lane] -= excess * excess;
            work->d_output[k].at[lane] -= 2 * d_result * excess;
        }
    }
    return work->kernel->sum(&result);
}
