#include "policy/head.h"

void gt_head_sample(const gt_workspace *work, const gt_row *noise, gt_row *action) {
    gt_row below = {0};
    gt_row chosen = {0};
    for (int index = 0; index + 1 < work->policy->outputs; index++) {
        for (int lane = 0; lane < GT_TILE; lane++) {
            below.at[lane] += work->output[index].at[lane];
            chosen.at[lane] += noise->at[lane] >= below.at[lane] ? 1.0F : 0.0F;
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
            d_result->at[lane] / GT_MAX(GT_LEAST_PROBABILITY, probability);
    }
}

double gt_head_entropy(gt_workspace *work, float d_entropy) {
    const gt_row mask = *work->mask;
    gt_row entropy = {0};
    for (int index = 0; index < work->policy->outputs; index++) {
        const gt_row probability = work->output[index];
        gt_row *d_probability = &work->d_output[index];
        gt_row logarithm;
        work->kernel->log(&probability, &logarithm, 1);
        for (int lane = 0; lane < GT_TILE; lane++) {
            entropy.at[lane] -= mask.at[lane] * probability.at[lane] * logarithm.at[lane];
            d_probability->at[lane] -= mask.at[lane] * d_entropy * (logarithm.at[lane] + 1);
        }
    }
    return work->kernel->sum(&entropy);
}
