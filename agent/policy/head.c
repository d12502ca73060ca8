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

void gt_gaussian_log_density(const gt_workspace *work, const gt_row *action, const float *std,
                             gt_row *result) {
    gt_row sum = {0};
    for (int k = 0; k < work->policy->outputs; k++) {
        const float inverse_std = 1 / std[k];
        const float log_std = logf(std[k]);
        for (int lane = 0; lane < GT_TILE; lane++) {
            const float normal = (action[k].at[lane] - work->output[k].at[lane]) * inverse_std;
            sum.at[lane] -= work->mask->at[lane] * (normal * normal / 2 + log_std);
        }
    }
    *result = sum;
}

void gt_gaussian_log_density_backward(gt_workspace *work, const gt_row *action, const float *std,
                                      const gt_row *d_result, double *d_log_std) {
    for (int k = 0; k < work->policy->outputs; k++) {
        const float inverse_std = 1 / std[k];
        gt_row d_mean;
        gt_row d_scale;
        for (int lane = 0; lane < GT_TILE; lane++) {
            const float normal = (action[k].at[lane] - work->output[k].at[lane]) * inverse_std;
            d_mean.at[lane] = d_result->at[lane] * normal * inverse_std;
            d_scale.at[lane] = d_result->at[lane] * (normal * normal - 1);
        }
        work->d_output[k] = d_mean;
        d_log_std[k] += work->kernel->sum(&d_scale);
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
