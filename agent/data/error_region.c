#include "data/error_region.h"

#include "base/floats.h"
#include "data/cuts.h"

#include <stdint.h>

/* The thresholds lie between this many equal shares of the steps. */
enum { QUANTILES = 40 };
/* A threshold gets more digits if rounding would move it by this share of the input's range. */
static const double MAX_ROUNDING = 0.03;
/* Fewer wrong actions than this show no pattern. Nor does a smaller mean squared error, which is
 * rounding. */
enum { MIN_WRONG_ACTIONS = 10 };
static const double MIN_SQUARED_ERROR = 1e-8;
enum { MIN_DIGITS = 2, MAX_DIGITS = 9 };

double gt_error_region_contrast(const gt_error_region *region) {
    const double variance = region->step_share * (1 - region->step_share);
    return variance > 0 ? (region->error_share - region->step_share) / sqrt(variance) : 0;
}

static double round_threshold(double value, double width) {
    int digits = MIN_DIGITS;
    double rounded = gt_round_to_digits(value, digits);
    while (digits < MAX_DIGITS && fabs(rounded - value) > MAX_ROUNDING * width) {
        digits++;
        rounded = gt_round_to_digits(value, digits);
    }
    return rounded;
}

/* sorted: [count] of scratch memory */
static void choose_thresholds(const gt_step_errors *steps, int input, double *sorted, int count,
                              gt_cuts *cuts) {
    for (int i = 0; i < count; i++) {
        sorted[i] = steps->observations[(int64_t)i * steps->count / count][input];
    }
    gt_sort(sorted, count);
    const int tail = count / QUANTILES;
    const double width = sorted[count - 1 - tail] - sorted[tail];
    cuts->count = QUANTILES - 1;
    for (int i = 1; i < QUANTILES; i++) {
        cuts->thresholds[i - 1] = round_threshold(sorted[i * count / QUANTILES], width);
    }
}

/* Replaces `best` if a side of one of the cuts has a higher contrast. */
static void try_thresholds(const gt_step_errors *steps, int input, const gt_cuts *cuts,
                           double total_error, gt_error_region *best) {
    int bin_steps[QUANTILES] = {0};
    double bin_errors[QUANTILES] = {0};
    for (int index = 0; index < steps->count; index++) {
        const int bin = gt_cuts_bin(cuts, steps->observations[index][input]);
        bin_steps[bin]++;
        bin_errors[bin] += steps->errors[index];
    }
    double steps_below = 0;
    double errors_below = 0;
    for (int cut = 0; cut < cuts->count; cut++) {
        steps_below += bin_steps[cut];
        errors_below += bin_errors[cut];
        gt_error_region region = {
            .input = input,
            .threshold = cuts->thresholds[cut],
            .step_share = steps_below / steps->count,
            .error_share = fmin(1, errors_below / total_error),
        };
        if (region.error_share <= region.step_share) {
            region.is_above = true;
            region.step_share = 1 - region.step_share;
            region.error_share = 1 - region.error_share;
        }
        if (gt_error_region_contrast(&region) > gt_error_region_contrast(best)) {
            *best = region;
        }
    }
}

gt_status gt_error_region_find(const gt_step_errors *steps, bool continuous, gt_arena *arena,
                               gt_error_region *region, gt_error *error) {
    *region = (gt_error_region){0};
    double total_error = 0;
    for (int index = 0; index < steps->count; index++) {
        total_error += steps->errors[index];
    }
    const double min_error = continuous ? MIN_SQUARED_ERROR * steps->count : MIN_WRONG_ACTIONS - 1;
    if (!(total_error > min_error)) {
        return GT_OK;
    }
    const int sorted_count = GT_MIN(steps->count, steps->max_sorted);
    double *sorted = GT_NEW(arena, double, sorted_count);
    GT_TRY(gt_arena_check(arena, error));
    for (int input = 0; input < steps->inputs; input++) {
        gt_cuts cuts;
        choose_thresholds(steps, input, sorted, sorted_count, &cuts);
        try_thresholds(steps, input, &cuts, total_error, region);
    }
    return GT_OK;
}
