#include "train/ppo/ppo_loss.h"

#include "policy/head.h"
#include "policy/unroller.h"
#include "train/ppo/rollout_buffer.h"

#include <math.h>

/* The log-probability that the present policy gives each recorded action. */
static void log_probability_forward(const gt_ppo_loss *terms, const gt_workspace *work,
                                    gt_row *result) {
    const gt_row *columns = gt_loss_rows(work);
    if (terms->continuous) {
        gt_gaussian_log_density(work, &columns[GT_RECORD_CONTINUOUS_ACTION], terms->std, result);
    } else {
        gt_head_log_probability(work, &columns[GT_RECORD_ACTION], result);
    }
}

static void log_probability_backward(gt_ppo_loss *terms, gt_workspace *work,
                                     const gt_row *d_result) {
    const gt_row *columns = gt_loss_rows(work);
    if (terms->continuous) {
        gt_gaussian_log_density_backward(work, &columns[GT_RECORD_CONTINUOUS_ACTION], terms->std,
                                         d_result, terms->d_log_std);
    } else {
        gt_head_log_probability_backward(work, &columns[GT_RECORD_ACTION], d_result);
    }
}

/* Returns the tile's share of the mean entropy, and adds the gradient of the bonus. */
static double add_entropy_bonus(const gt_ppo_loss *terms, gt_workspace *work) {
    const float d_entropy = -terms->entropy_coefficient * terms->sample_weight;
    if (terms->continuous) {
        return terms->sample_weight * gt_gaussian_bound_penalty(work, terms->bounds, d_entropy);
    }
    return terms->sample_weight * gt_head_entropy(work, d_entropy);
}

double gt_ppo_policy_loss(void *context, gt_workspace *work) {
    gt_ppo_loss *terms = context;
    const gt_kernel *kernel = work->kernel;
    const gt_row *old_log_probability = &gt_loss_rows(work)[GT_RECORD_LOG_PROBABILITY];
    const gt_row *advantages = &gt_loss_rows(work)[GT_RECORD_ADVANTAGE];

    gt_row log_ratios;
    gt_row ratios;
    log_probability_forward(terms, work, &log_ratios);
    for (int lane = 0; lane < GT_TILE; lane++) {
        log_ratios.at[lane] -= old_log_probability->at[lane];
    }
    kernel->exp(&log_ratios, &ratios, 1);

    /* This loop has selections in place of branches, so that it vectorises. */
    const float min_ratio = 1 - terms->clip_range;
    const float max_ratio = 1 + terms->clip_range;
    gt_row losses;
    gt_row d_log_probability;
    gt_row approx_kl;
    gt_row clip_fraction;
    for (int lane = 0; lane < GT_TILE; lane++) {
        const float weight = terms->sample_weight * work->mask->at[lane];
        const float ratio = ratios.at[lane];
        const float clipped_ratio = GT_MIN(max_ratio, GT_MAX(min_ratio, ratio));
        const float unclipped_loss = -weight * advantages->at[lane] * ratio;
        const float clipped_loss = -weight * advantages->at[lane] * clipped_ratio;
        losses.at[lane] = GT_MAX(clipped_loss, unclipped_loss);
        /* The ratio is its own derivative by the log-probability, and so is the unclipped loss. */
        d_log_probability.at[lane] = clipped_loss > unclipped_loss ? 0 : unclipped_loss;
        approx_kl.at[lane] = weight * (ratio - 1 - log_ratios.at[lane]);
        clip_fraction.at[lane] = clipped_ratio == ratio ? 0 : weight;
    }
    log_probability_backward(terms, work, &d_log_probability);
    const double entropy = add_entropy_bonus(terms, work);
    const double policy_loss = kernel->sum(&losses);

    terms->loss += policy_loss;
    terms->entropy += entropy;
    terms->approx_kl += kernel->sum(&approx_kl);
    terms->clip_fraction += kernel->sum(&clip_fraction);
    return policy_loss - terms->entropy_coefficient * entropy;
}

double gt_ppo_value_loss(void *context, gt_workspace *work) {
    gt_ppo_loss *terms = context;
    const gt_row *returns = &gt_loss_rows(work)[GT_RECORD_RETURN];
    /* The squared error is smooth L1 with no limit on its slope, so one loop serves both. */
    const float max_slope = terms->smooth_l1 ? 1 : INFINITY;
    gt_row losses;
    gt_row d_value;
    for (int lane = 0; lane < GT_TILE; lane++) {
        const float error = work->output->at[lane] - returns->at[lane];
        const float slope = GT_MIN(max_slope, GT_MAX(-max_slope, error));
        d_value.at[lane] = terms->sample_weight * work->mask->at[lane] * slope;
        losses.at[lane] = d_value.at[lane] * (error - slope / 2);
    }
    *work->d_output = d_value;
    const double value_loss = work->kernel->sum(&losses);
    terms->loss += value_loss;
    return value_loss;
}
