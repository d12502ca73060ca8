#include "data/metrics.h"

#include "base/floats.h"
#include "base/moments.h"

#include <stdlib.h>
#include <string.h>

/* The bootstrap draws about VISIT_BUDGET visits in all. So a large table gets fewer resamples, but
 * its intervals are narrow anyway. */
enum { MIN_RESAMPLES = 100, MAX_RESAMPLES = 1000, VISIT_BUDGET = 10000000 };
/* A 95% interval leaves out one resample in 40 at each end. */
enum { RESAMPLES_PER_OUTLIER = 40 };

gt_status gt_predictions_init(gt_predictions *predictions, int capacity, int outputs,
                              gt_arena *arena, gt_error *error) {
    const size_t cells = (size_t)capacity * (size_t)outputs;
    *predictions = (gt_predictions){
        .outputs = outputs,
        .patients = GT_NEW(arena, int32_t, capacity),
        .actions = GT_NEW(arena, double, capacity),
        .predicted = GT_NEW(arena, double, cells),
        .ranks = GT_NEW(arena, int32_t, cells),
    };
    return gt_arena_check(arena, error);
}

static double *prediction_at(const gt_predictions *predictions, int visit) {
    return &predictions->predicted[(size_t)visit * (size_t)predictions->outputs];
}

static int32_t *ranks_of(const gt_predictions *predictions, int action) {
    return &predictions->ranks[(size_t)action * (size_t)predictions->count];
}

static double weight_of(const gt_predictions *predictions, const int32_t *weights, int visit) {
    return weights ? weights[predictions->patients[visit]] : 1;
}

void gt_predictions_add(gt_predictions *predictions, int patient, double action,
                        const double *predicted) {
    predictions->patient_count = patient + 1;
    if (isnan(action)) {
        return;
    }
    const int visit = predictions->count++;
    predictions->patients[visit] = patient;
    predictions->actions[visit] = action;
    memcpy(prediction_at(predictions, visit), predicted,
           (size_t)predictions->outputs * sizeof *predicted);
}

static double previous_action(const gt_predictions *predictions, int visit) {
    if (visit == 0 || predictions->patients[visit - 1] != predictions->patients[visit]) {
        return 0;
    }
    return predictions->actions[visit - 1];
}

static gt_transition possible_transition(const gt_predictions *predictions, int visit) {
    return previous_action(predictions, visit) == 0 ? GT_STARTS : GT_STOPS;
}

/* Copies the predictions for the visits at which that transition is possible. */
static gt_status select_predictions(const gt_predictions *all, gt_transition transition,
                                    gt_predictions *selected, gt_arena *arena, gt_error *error) {
    int count = 0;
    for (int visit = 0; visit < all->count; visit++) {
        count += possible_transition(all, visit) == transition;
    }
    GT_TRY(gt_predictions_init(selected, count, all->outputs, arena, error));
    for (int visit = 0; visit < all->count; visit++) {
        if (possible_transition(all, visit) == transition) {
            gt_predictions_add(selected, all->patients[visit], all->actions[visit],
                               prediction_at(all, visit));
        }
    }
    selected->patient_count = all->patient_count;
    return GT_OK;
}

/* The areas and the Brier score cover the actions from this one on. Of two actions, only the second
 * counts, as the positive class. A continuous action has none. */
static int first_scored_action(int outputs) {
    return outputs <= 2 ? 1 : 0;
}

typedef struct {
    const gt_predictions *predictions;
    int action;
} sort_key;

static int by_falling_probability(const void *first, const void *second, void *context) {
    const sort_key *key = context;
    const double a = prediction_at(key->predictions, *(const int32_t *)first)[key->action];
    const double b = prediction_at(key->predictions, *(const int32_t *)second)[key->action];
    if (a > b) {
        return -1;
    }
    return a < b ? 1 : 0;
}

void gt_predictions_rank(gt_predictions *predictions) {
    for (int action = first_scored_action(predictions->outputs); action < predictions->outputs;
         action++) {
        int32_t *ranks = ranks_of(predictions, action);
        for (int visit = 0; visit < predictions->count; visit++) {
            ranks[visit] = visit;
        }
        sort_key key = {.predictions = predictions, .action = action};
        qsort_r(ranks, (size_t)predictions->count, sizeof *ranks, by_falling_probability, &key);
    }
}

/* Adds one action's areas under the ROC curve and the precision-recall curve. Tied predictions form
 * one step of each curve. An action that is always or never taken has no curves. */
static void add_areas(const gt_predictions *predictions, int action, const int32_t *weights,
                      gt_moments *auroc, gt_moments *auprc) {
    const int32_t *ranks = ranks_of(predictions, action);
    /* The weight of the visits so far, and up to the previous step of the curves. */
    double positives = 0;
    double negatives = 0;
    double previous_positives = 0;
    double previous_negatives = 0;
    double roc_area = 0;
    double precision_area = 0;
    for (int rank = 0; rank < predictions->count; rank++) {
        const int32_t visit = ranks[rank];
        const double weight = weight_of(predictions, weights, visit);
        /* The bootstrap spends its time here, and a branch on the action would be mispredicted. */
        const double positive_weight = weight * (predictions->actions[visit] == action);
        positives += positive_weight;
        negatives += weight - positive_weight;
        const bool next_is_tied =
            rank + 1 < predictions->count && prediction_at(predictions, ranks[rank + 1])[action] ==
                                                 prediction_at(predictions, visit)[action];
        if (!next_is_tied) {
            roc_area += (negatives - previous_negatives) * (positives + previous_positives) / 2;
            precision_area +=
                (positives - previous_positives) * positives / GT_MAX(1, negatives + positives);
            previous_positives = positives;
            previous_negatives = negatives;
        }
    }
    if (negatives > 0 && positives > 0) {
        gt_moments_add(auroc, roc_area / negatives / positives);
        gt_moments_add(auprc, precision_area / positives);
    }
}

double gt_squared_error(const double *predicted, int outputs, double action) {
    if (outputs == 1) {
        return (predicted[0] - action) * (predicted[0] - action);
    }
    double sum = 0;
    for (int k = first_scored_action(outputs); k < outputs; k++) {
        const double residual = predicted[k] - (k == action);
        sum += residual * residual;
    }
    return sum;
}

static void measure_regression(const gt_predictions *predictions, const int32_t *weights,
                               double *metrics) {
    gt_moments actions = {0};
    double squared_errors = 0;
    double absolute_errors = 0;
    for (int visit = 0; visit < predictions->count; visit++) {
        const double weight = weight_of(predictions, weights, visit);
        const double action = predictions->actions[visit];
        const double residual = predictions->predicted[visit] - action;
        if (weight > 0) {
            gt_moments_merge(&actions, &(gt_moments){.count = weight, .mean = action});
            squared_errors += weight * residual * residual;
            absolute_errors += weight * fabs(residual);
        }
    }
    metrics[GT_RMSE] = sqrt(squared_errors / actions.count);
    metrics[GT_MAE] = absolute_errors / actions.count;
    metrics[GT_R2] = actions.squares > 0 ? 1 - squared_errors / actions.squares : NAN;
}

static void measure_classification(const gt_predictions *predictions, const int32_t *weights,
                                   double *metrics) {
    const int outputs = predictions->outputs;
    double brier = 0;
    double correct = 0;
    double log_loss = 0;
    double total_weight = 0;
    for (int visit = 0; visit < predictions->count; visit++) {
        const double *probabilities = prediction_at(predictions, visit);
        const double weight = weight_of(predictions, weights, visit);
        const int action = (int)predictions->actions[visit];
        /* The comparisons count as 0 or 1, which again avoids branches on the action. */
        for (int k = first_scored_action(predictions->outputs); k < outputs; k++) {
            const double residual = probabilities[k] - (k == action);
            brier += weight * residual * residual;
        }
        correct += weight * (gt_argmax(probabilities, outputs) == action);
        if (weight > 0) {
            log_loss -= weight * log(GT_MAX(probabilities[action], DBL_EPSILON));
        }
        total_weight += weight;
    }
    metrics[GT_BRIER] = brier / total_weight;
    metrics[GT_ACCURACY] = correct / total_weight;
    metrics[GT_LOG_LOSS] = log_loss / total_weight;

    gt_moments auroc = {0};
    gt_moments auprc = {0};
    for (int action = first_scored_action(predictions->outputs); action < outputs; action++) {
        add_areas(predictions, action, weights, &auroc, &auprc);
    }
    metrics[GT_AUROC] = gt_moments_mean(&auroc);
    metrics[GT_AUPRC] = gt_moments_mean(&auprc);
}

void gt_metrics_measure(const gt_predictions *predictions, const int32_t *weights,
                        double *metrics) {
    for (int metric = 0; metric < GT_METRICS; metric++) {
        metrics[metric] = NAN;
    }
    if (predictions->outputs == 1) {
        measure_regression(predictions, weights, metrics);
    } else {
        measure_classification(predictions, weights, metrics);
    }
}

/* Draws patients with replacement, and counts how often each is drawn. weights: [patient_count] */
static void resample_patients(int patient_count, gt_random *random, int32_t *weights) {
    memset(weights, 0, (size_t)patient_count * sizeof *weights);
    for (int draw = 0; draw < patient_count; draw++) {
        weights[gt_random_below(random, (uint32_t)patient_count)]++;
    }
}

/* Each metric's mean over the folds in which it is defined. If `weights` is not NULL, it is a
 * buffer for any fold's patients, and each fold is resampled. */
static void mean_over_folds(const gt_predictions *folds, int fold_count, int32_t *weights,
                            gt_random *random, double *means) {
    gt_moments moments[GT_METRICS] = {{0}};
    for (int fold = 0; fold < fold_count; fold++) {
        if (weights) {
            resample_patients(folds[fold].patient_count, random, weights);
        }
        double metrics[GT_METRICS];
        gt_metrics_measure(&folds[fold], weights, metrics);
        for (int metric = 0; metric < GT_METRICS; metric++) {
            if (!isnan(metrics[metric])) {
                gt_moments_add(&moments[metric], metrics[metric]);
            }
        }
    }
    for (int metric = 0; metric < GT_METRICS; metric++) {
        means[metric] = gt_moments_mean(&moments[metric]);
    }
}

/* One metric's values in those resamples in which it is defined. */
typedef struct {
    int count;
    double values[MAX_RESAMPLES];
} bootstrap_distribution;

/* Returns a distribution for each metric, or NULL if the arena fails. */
static bootstrap_distribution *bootstrap(const gt_predictions *folds, int fold_count,
                                         gt_random random, gt_arena *arena) {
    int patients = 0;
    int visits = 0;
    for (int fold = 0; fold < fold_count; fold++) {
        patients += folds[fold].patient_count;
        visits += folds[fold].count;
    }
    int32_t *weights = GT_NEW(arena, int32_t, patients);
    bootstrap_distribution *distributions = GT_NEW(arena, bootstrap_distribution, GT_METRICS);
    if (arena->failed) {
        return NULL;
    }
    const int resamples =
        (int)gt_clamp(VISIT_BUDGET / (1.0 + visits), MIN_RESAMPLES, MAX_RESAMPLES);
    for (int resample = 0; resample < resamples; resample++) {
        double means[GT_METRICS];
        mean_over_folds(folds, fold_count, weights, &random, means);
        for (int metric = 0; metric < GT_METRICS; metric++) {
            bootstrap_distribution *distribution = &distributions[metric];
            if (!isnan(means[metric])) {
                distribution->values[distribution->count++] = means[metric];
            }
        }
    }
    return distributions;
}

/* The percentile interval of each metric that applies. It sorts the distributions. */
static json_t *intervals_to_json(bootstrap_distribution *distributions) {
    json_t *intervals = json_object();
    for (int metric = 0; metric < GT_METRICS; metric++) {
        double *values = distributions[metric].values;
        const int count = distributions[metric].count;
        if (count == 0) {
            continue;
        }
        gt_sort(values, count);
        const int outliers = count / RESAMPLES_PER_OUTLIER;
        const gt_word name = gt_choice_word(GT_METRIC_NAMES, metric);
        json_t *interval = json_pack("{s[oo]}", name.text, gt_json_number(values[outliers]),
                                     gt_json_number(values[count - 1 - outliers]));
        intervals = gt_json_merge(intervals, interval);
    }
    return intervals;
}

json_t *gt_metrics_by_name(const double *metrics) {
    json_t *object = json_object();
    for (int metric = 0; metric < GT_METRICS; metric++) {
        const gt_word name = gt_choice_word(GT_METRIC_NAMES, metric);
        json_t *entry = json_pack("{so}", name.text, gt_json_number(metrics[metric]));
        object = gt_json_merge(object, entry);
    }
    return object;
}

static json_t *estimates_to_json(gt_predictions *folds, int fold_count, gt_random random) {
    for (int fold = 0; fold < fold_count; fold++) {
        gt_predictions_rank(&folds[fold]);
    }
    double means[GT_METRICS];
    mean_over_folds(folds, fold_count, NULL, NULL, means);

    gt_arena arena = {0};
    json_t *object = NULL;
    bootstrap_distribution *distributions = bootstrap(folds, fold_count, random, &arena);
    if (distributions) {
        json_t *intervals = json_pack("{so}", "intervals", intervals_to_json(distributions));
        object = gt_json_merge(gt_metrics_by_name(means), intervals);
    }
    gt_arena_free(&arena);
    return object;
}

static json_t *transition_counts_to_json(const gt_predictions *folds, int fold_count,
                                         gt_transition transition) {
    int visits = 0;
    int changes = 0;
    for (int fold = 0; fold < fold_count; fold++) {
        const gt_predictions *predictions = &folds[fold];
        for (int visit = 0; visit < predictions->count; visit++) {
            if (possible_transition(predictions, visit) == transition) {
                visits++;
                changes += predictions->actions[visit] != previous_action(predictions, visit);
            }
        }
    }
    return json_pack("{si si}", "visits", visits, "changes", changes);
}

static json_t *transition_to_json(const gt_predictions *folds, int fold_count,
                                  gt_transition transition, gt_random random) {
    gt_arena arena = {0};
    gt_error error;
    gt_predictions *selected = GT_NEW(&arena, gt_predictions, fold_count);
    gt_status status = gt_arena_check(&arena, &error);
    for (int fold = 0; fold < fold_count && status == GT_OK; fold++) {
        status = select_predictions(&folds[fold], transition, &selected[fold], &arena, &error);
    }
    json_t *object = NULL;
    if (status == GT_OK) {
        object = gt_json_merge(estimates_to_json(selected, fold_count, random),
                               transition_counts_to_json(folds, fold_count, transition));
    }
    gt_arena_free(&arena);
    return object;
}

json_t *gt_metrics_to_json(gt_predictions *folds, int fold_count, gt_random random) {
    json_t *object = estimates_to_json(folds, fold_count, random);
    for (int transition = 0; transition < GT_TRANSITIONS; transition++) {
        const gt_word name = gt_choice_word(GT_TRANSITION_NAMES, transition);
        json_t *metrics = transition_to_json(folds, fold_count, (gt_transition)transition, random);
        object = gt_json_merge(object, json_pack("{so}", name.text, metrics));
    }
    return object;
}
