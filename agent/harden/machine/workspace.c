#include "harden/machine/workspace.h"

#include "harden/machine/edit.h"

#include <string.h>

/* A leaf's mean starts from this many steps' worth of the overall mean. */
static const double PRIOR_STEPS = 1;
/* It keeps the logarithm finite for an action that is never taken. */
static const double MIN_PROBABILITY = 1e-12;

void gt_leaf_likelihood_weights(const gt_binned_dataset *dataset, const double *statistics,
                                double *weights) {
    weights[0] = 0;
    for (int k = 0; k < dataset->output_count; k++) {
        const double mean = (statistics[1 + k] + PRIOR_STEPS * dataset->mean_target[k]) /
                            (statistics[0] + PRIOR_STEPS);
        if (dataset->continuous) {
            /* This is a Gaussian's log-density, without the terms that every leaf shares. */
            weights[1 + k] = mean / dataset->noise_variance;
            weights[0] -= mean * mean / 2 / dataset->noise_variance;
        } else {
            weights[1 + k] = log(GT_MAX(mean, MIN_PROBABILITY));
        }
    }
}

double gt_leaf_log_likelihood(const gt_binned_dataset *dataset, const double *statistics) {
    double weights[1 + GT_MAX_ACTIONS];
    gt_leaf_likelihood_weights(dataset, statistics, weights);
    double sum = 0;
    for (int k = 0; k <= dataset->output_count; k++) {
        sum += weights[k] * statistics[k];
    }
    return sum;
}

gt_status gt_machine_workspace_open(gt_machine_workspace *workspace,
                                    const gt_binned_dataset *dataset, gt_arena *arena,
                                    gt_error *error) {
    const int steps = dataset->step_count;
    const int width = gt_leaf_statistics_width(dataset);
    const size_t bin_count = (size_t)steps * (size_t)dataset->feature_count;
    const int statistics_count = GT_MACHINE_NODES * width;
    const int histogram_size = dataset->feature_count * GT_MACHINE_BINS * width;
    *workspace = (gt_machine_workspace){
        .dataset = dataset,
        .bins = GT_NEW(arena, uint8_t, bin_count),
        .leaves = GT_NEW(arena, uint8_t, steps),
        .statistics = GT_NEW(arena, double, statistics_count),
        .last_statistics = GT_NEW(arena, double, statistics_count),
        .selected = GT_NEW(arena, int32_t, steps),
        .subset = GT_NEW(arena, int32_t, steps),
        .histogram = GT_NEW(arena, double, histogram_size),
        .weights = GT_NEW(arena, double, statistics_count),
        .log_ratios = GT_NEW(arena, float, steps),
    };
    GT_TRY(gt_arena_check(arena, error));
    memcpy(workspace->bins, dataset->bins, bin_count);
    return GT_OK;
}

int gt_machine_select_steps(gt_machine_workspace *workspace, const gt_machine *machine, int node) {
    const int end = gt_machine_end(machine, node);
    int count = 0;
    for (int step = 0; step < workspace->dataset->step_count; step++) {
        /* Every step is written and only some are counted, which needs no branch. */
        workspace->selected[count] = step;
        count += workspace->leaves[step] >= node && workspace->leaves[step] < end;
    }
    return count;
}

void gt_histogram_fill(gt_machine_workspace *workspace, const int32_t *steps, int count, int lag,
                       const float *values, int width) {
    const int features = workspace->dataset->feature_count;
    memset(workspace->histogram, 0, (size_t)(features * GT_MACHINE_BINS * width) * sizeof(double));
    for (int i = 0; i < count; i++) {
        const uint8_t *bins = &workspace->bins[(size_t)(steps[i] - lag) * (size_t)features];
        const float *step_values = &values[steps[i] * (width - 1)];
        for (int feature = 0; feature < features; feature++) {
            double *cell =
                &workspace->histogram[(feature * GT_MACHINE_BINS + bins[feature]) * width];
            cell[0]++;
            for (int k = 1; k < width; k++) {
                cell[k] += step_values[k - 1];
            }
        }
    }
}
