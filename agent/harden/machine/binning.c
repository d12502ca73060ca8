#include "harden/machine/binning.h"

/* The log-likelihood that a condition must gain, at a --tolerance of 1. It is about what the best
 * split gains on pure noise. */
static const double CONDITION_PENALTY = 4;
/* It keeps the log-likelihood of a continuous action finite. */
static const double MIN_NOISE_VARIANCE = 1e-3;

/* A threshold with more significant digits than this is not round at all. */
enum { ROUND_DIGITS = 4 };
/* As a share of the step that a cut is round to. */
static const double NEGLIGIBLE_MOVE = 0.2;

/* The rest apply with named history. The null loss is that of always predicting the mean, and
 * penalties are multiples of CONDITION_PENALTY. */

/* A large table makes even trifles significant, so the penalty grows with the root of the null
 * loss. */
static const double PENALTY_PER_ROOT_LOSS = 0.06;
/* Rules soon outgrow what a reader takes in, so only a clear gain pays for a later condition. */
static const double LATE_PENALTIES[GT_PENALTY_STEPS] = {8, 32};
/* A test of the state costs one more condition, and one of a variant half that. A test of an
 * indirect input costs just enough to lose against a plain one that does about as well. */
static const double STATE_SURCHARGE = 1;
static const double VARIANT_SURCHARGE = 0.5;
static const double INDIRECT_SURCHARGE = 0.75;
/* What the whole range of AUROC is worth, in multiples of the null loss of the same steps. */
static const double RANKING_WEIGHT = 3;
static const double STOP_RANKING_WEIGHT = 2;

void gt_binned_dataset_set_targets(gt_binned_dataset *dataset, const double *targets) {
    for (int i = 0; i < dataset->step_count * dataset->output_count; i++) {
        dataset->targets[i] = (float)targets[i];
    }
}

/* The greatest of ..., 10, 5, 1, 0.5, 0.1, ... that the number is a multiple of. */
static float roundness(double number) {
    if (number == 0) {
        return INFINITY;
    }
    const double tolerance = 1e-9;
    double power = pow(10, floor(log10(fabs(number))));
    for (int digit = 0; digit < ROUND_DIGITS; digit++) {
        const double steps[] = {5 * power, power};
        for (int i = 0; i < GT_COUNT(steps); i++) {
            if (fabs(remainder(number, steps[i])) < tolerance * steps[i]) {
                return (float)steps[i];
            }
        }
        power /= 10;
    }
    return 0;
}

/* Among dense values, moving a cut off them only adds digits, as from 110 to 110.03. Those go back.
 */
static void keep_round_cuts(gt_cuts *moved, const gt_cuts *original) {
    for (int cut = 0; cut < moved->count; cut++) {
        const double step = fmin(1, roundness(original->thresholds[cut]));
        if (moved->thresholds[cut] - original->thresholds[cut] < NEGLIGIBLE_MOVE * step) {
            moved->thresholds[cut] = original->thresholds[cut];
        }
    }
}

/* Finds the cuts of one input, and the bin of each step. sorted: [step_count], scratch */
static void bin_input(const gt_sequence_dataset *sequences, int input, double *sorted,
                      gt_binned_dataset *dataset) {
    const size_t steps = (size_t)sequences->step_count;
    const size_t stride = (size_t)sequences->input_count;
    const size_t feature = GT_FIRST_INPUT_FEATURE + (size_t)input;
    const double *values = &sequences->inputs[input];
    gt_cuts *cuts = &dataset->cuts[feature];
    for (size_t step = 0; step < steps; step++) {
        sorted[step] = values[step * stride];
    }
    gt_cuts_find(cuts, sorted, sequences->step_count, GT_MAX_CUTS);
    if (sequences->traits[input].is_redundant) {
        cuts->count = 0;
    }
    for (int cut = 0; cut < cuts->count; cut++) {
        dataset->roundness[feature * GT_MAX_CUTS + (size_t)cut] = roundness(cuts->thresholds[cut]);
    }
    const gt_cuts on_values = *cuts;
    gt_cuts_move_off_values(cuts, sorted, sequences->step_count);
    if (sequences->has_named_history && !sequences->traits[input].is_difference) {
        keep_round_cuts(cuts, &on_values);
    }
    for (size_t step = 0; step < steps; step++) {
        dataset->bins[step * (size_t)dataset->feature_count + feature] =
            (uint8_t)gt_cuts_bin(cuts, values[step * stride]);
    }
}

/* The log loss of predicting the mean for `count` steps, of which `untreated` take the first
 * action. */
static double null_loss(double count, double untreated) {
    const double treated = count - untreated;
    if (untreated <= 0 || treated <= 0) {
        return 0;
    }
    return -untreated * log(untreated / count) - treated * log(treated / count);
}

static void weigh_for_named_history(const gt_sequence_dataset *sequences,
                                    gt_binned_dataset *dataset) {
    const double steps = dataset->step_count;
    double loss = steps / 2; /* of a Gaussian, with its own variance */
    if (!dataset->continuous) {
        double stops = 0;
        for (int step = 0; step < dataset->step_count; step++) {
            if (sequences->follows_treatment[step]) {
                dataset->after_treatment[dataset->after_treatment_count++] = step;
                stops += dataset->targets[step * dataset->output_count];
            }
        }
        loss = null_loss(steps, steps * dataset->mean_target[0]);
        dataset->ranking_weight = RANKING_WEIGHT * loss;
        dataset->stop_ranking_weight =
            STOP_RANKING_WEIGHT * null_loss(dataset->after_treatment_count, stops);
    }
    const double factor = fmax(1, PENALTY_PER_ROOT_LOSS * sqrt(loss));
    dataset->surcharges[GT_STATE_FEATURE] = STATE_SURCHARGE;
    for (int input = 0; input < sequences->input_count; input++) {
        if (sequences->traits[input].is_indirect) {
            dataset->surcharges[GT_FIRST_INPUT_FEATURE + input] = INDIRECT_SURCHARGE / factor;
        } else if (sequences->traits[input].is_variant) {
            dataset->surcharges[GT_FIRST_INPUT_FEATURE + input] = VARIANT_SURCHARGE;
        }
    }
    dataset->condition_penalty *= factor;
    dataset->late_penalties[0] = fmax(1, LATE_PENALTIES[0] / factor);
    dataset->late_penalties[1] = fmax(1, LATE_PENALTIES[1] / factor);
}

gt_status gt_bin_dataset(const gt_sequence_dataset *sequences, double tolerance, gt_arena *arena,
                         gt_binned_dataset *dataset, gt_error *error) {
    const int steps = sequences->step_count;
    const int features = GT_FIRST_INPUT_FEATURE + sequences->input_count;
    const int outputs = sequences->output_count;
    *dataset = (gt_binned_dataset){
        .step_count = steps,
        .feature_count = features,
        .output_count = outputs,
        .continuous = sequences->continuous,
        .has_named_history = sequences->has_named_history,
        .episode_starts = sequences->episode_starts,
        .bins = GT_NEW(arena, uint8_t, (size_t)steps * (size_t)features),
        .targets = GT_NEW(arena, float, (size_t)steps *(size_t)outputs),
        .cuts = GT_NEW(arena, gt_cuts, features),
        .roundness = GT_NEW(arena, float, (size_t)features *GT_MAX_CUTS),
        .after_treatment = GT_NEW(arena, int32_t, steps),
        .surcharges = GT_NEW(arena, double, features),
        .late_penalties = {1, 1},
        .mean_target = GT_NEW(arena, double, outputs),
        .noise_variance = fmax(MIN_NOISE_VARIANCE, sequences->noise_variance),
        .condition_penalty = CONDITION_PENALTY * tolerance,
    };
    double *sorted = GT_NEW(arena, double, steps);
    GT_TRY(gt_arena_check(arena, error));

    gt_binned_dataset_set_targets(dataset, sequences->targets);
    for (int step = 0; step < steps; step++) {
        for (int k = 0; k < outputs; k++) {
            dataset->mean_target[k] += sequences->targets[step * outputs + k] / steps;
        }
    }
    if (sequences->has_named_history) {
        weigh_for_named_history(sequences, dataset);
    }
    for (int input = 0; input < sequences->input_count; input++) {
        bin_input(sequences, input, sorted, dataset);
    }
    return GT_OK;
}
