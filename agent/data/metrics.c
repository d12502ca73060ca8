#include "data/metrics.h"

#include "base/floats.h"
#include "base/moments.h"

#include <stdlib.h>
#include <string.h>

/* A large table gets fewer resamples. Its intervals are narrow anyway. */
enum { MOST_RESAMPLES = 1000, FEWEST_RESAMPLES = 100, RESAMPLED_VISITS = 10000000 };

gt_status gt_predictions_init(gt_predictions *predictions, int count, int outputs, gt_arena *arena,
                              gt_error *error) {
    const size_t cells = (size_t)count * (size_t)outputs;
    *predictions = (gt_predictions){
        .outputs = outputs,
        .patients = GT_NEW(arena, int32_t, count),
        .actions = GT_NEW(arena, double, count),
        .predicted = GT_NEW(arena, double, cells),
        .ranks = GT_NEW(arena, int32_t, cells),
    };
    return gt_arena_check(arena, error);
}

void gt_predictions_add(gt_predictions *predictions, int patient, double action,
                        const double *predicted) {
    const size_t outputs = (size_t)predictions->outputs;
    predictions->patient_count = patient + 1;
    if (!isnan(action)) {
        const size_t at = (size_t)predictions->count++;
        predictions->patients[at] = patient;
        predictions->actions[at] = action;
        memcpy(&predictions->predicted[at * outputs], predicted, outputs * sizeof *predicted);
    }
}

typedef struct {
    const gt_predictions *predictions;
    int action;
} ranking;

static double score_of(ranking own, int32_t visit) {
    return own.predictions
        ->predicted[(size_t)visit * (size_t)own.predictions->outputs + (size_t)own.action];
}

static int32_t *ranks_of(ranking own) {
    return &own.predictions->ranks[(size_t)own.action * (size_t)own.predictions->count];
}

static int falling(const void *first, const void *second, void *context) {
    const double a = score_of(*(ranking *)context, *(const int32_t *)first);
    const double b = score_of(*(ranking *)context, *(const int32_t *)second);
    return (a < b) - (a > b);
}

/* Of two actions, only the second is ranked. */
static int first_ranked(const gt_predictions *predictions) {
    return predictions->outputs <= 2;
}

void gt_predictions_rank(gt_predictions *predictions) {
    for (ranking own = {predictions, first_ranked(predictions)}; own.action < predictions->outputs;
         own.action++) {
        int32_t *ranks = ranks_of(own);
        for (int visit = 0; visit < predictions->count; visit++) {
            ranks[visit] = visit;
        }
        qsort_r(ranks, (size_t)predictions->count, sizeof *ranks, falling, &own);
    }
}

/* Ties form one step of each curve. An action that is always or never taken has no curve. */
static void add_areas(ranking own, const int32_t *weights, gt_moments *roc, gt_moments *precision) {
    const gt_predictions *predictions = own.predictions;
    const int32_t *ranks = ranks_of(own);
    double seen[2] = {0}; /* visits with another action, and with this one */
    double before[2] = {0};
    double areas[2] = {0};
    for (int at = 0; at < predictions->count; at++) {
        const int32_t visit = ranks[at];
        seen[predictions->actions[visit] == own.action] +=
            weights ? weights[predictions->patients[visit]] : 1;
        if (at + 1 == predictions->count || score_of(own, ranks[at + 1]) != score_of(own, visit)) {
            areas[0] += (seen[0] - before[0]) * (seen[1] + before[1]) / 2;
            areas[1] += (seen[1] - before[1]) * seen[1] / GT_MAX(1, seen[0] + seen[1]);
            memcpy(before, seen, sizeof seen);
        }
    }
    if (seen[0] > 0 && seen[1] > 0) {
        gt_moments_add(roc, areas[0] / seen[0] / seen[1]);
        gt_moments_add(precision, areas[1] / seen[1]);
    }
}

static void measure_amounts(const gt_predictions *predictions, const int32_t *weights,
                            double *metrics) {
    gt_moments taken = {0};
    double squares = 0;
    double distances = 0;
    for (int visit = 0; visit < predictions->count; visit++) {
        const double weight = weights ? weights[predictions->patients[visit]] : 1;
        const double miss = predictions->predicted[visit] - predictions->actions[visit];
        if (weight > 0) {
            gt_moments_merge(&taken, &(gt_moments){weight, predictions->actions[visit]});
            squares += weight * miss * miss;
            distances += weight * fabs(miss);
        }
    }
    metrics[GT_RMSE] = sqrt(squares / taken.count);
    metrics[GT_MAE] = distances / taken.count;
    metrics[GT_R2] = taken.squares > 0 ? 1 - squares / taken.squares : NAN;
}

void gt_metrics_measure(const gt_predictions *predictions, const int32_t *weights,
                        double *metrics) {
    const int outputs = predictions->outputs;
    for (int metric = 0; metric < GT_METRICS; metric++) {
        metrics[metric] = NAN;
    }
    if (outputs == 1) {
        measure_amounts(predictions, weights, metrics);
        return;
    }
    double sums[GT_METRICS] = {0};
    double total = 0;
    const double *p = predictions->predicted;
    for (int visit = 0; visit < predictions->count; visit++, p += outputs) {
        const double weight = weights ? weights[predictions->patients[visit]] : 1;
        const int action = (int)predictions->actions[visit];
        for (int k = first_ranked(predictions); k < outputs; k++) {
            sums[GT_BRIER] += weight * (p[k] - (k == action)) * (p[k] - (k == action));
        }
        sums[GT_ACCURACY] += weight * (gt_argmax(p, outputs) == action);
        sums[GT_LOG_LOSS] -= weight > 0 ? weight * log(GT_MAX(p[action], DBL_EPSILON)) : 0;
        total += weight;
    }
    for (int metric = GT_BRIER; metric <= GT_LOG_LOSS; metric++) {
        metrics[metric] = sums[metric] / total;
    }
    gt_moments roc = {0};
    gt_moments precision = {0};
    for (int action = first_ranked(predictions); action < outputs; action++) {
        add_areas((ranking){predictions, action}, weights, &roc, &precision);
    }
    metrics[GT_AUROC] = gt_moments_mean(&roc);
    metrics[GT_AUPRC] = gt_moments_mean(&precision);
}

/* With `weights`, which has room for any fold's patients, they are drawn afresh. */
static void mean_over_folds(const gt_predictions *folds, int count, int32_t *weights,
                            gt_random *random, double *means) {
    gt_moments sums[GT_METRICS] = {{0}};
    for (int index = 0; index < count; index++) {
        const gt_predictions *fold = &folds[index];
        if (weights) {
            memset(weights, 0, (size_t)fold->patient_count * sizeof *weights);
        }
        for (int draw = 0; weights && draw < fold->patient_count; draw++) {
            weights[gt_random_below(random, (uint32_t)fold->patient_count)]++;
        }
        gt_metrics_measure(fold, weights, means);
        for (int metric = 0; metric < GT_METRICS; metric++) {
            if (!isnan(means[metric])) {
                gt_moments_add(&sums[metric], means[metric]);
            }
        }
    }
    for (int metric = 0; metric < GT_METRICS; metric++) {
        means[metric] = gt_moments_mean(&sums[metric]);
    }
}

json_t *gt_metrics_name(const double *metrics) {
    json_t *values = json_object();
    for (int metric = 0; metric < GT_METRICS; metric++) {
        values =
            gt_json_merge(values, json_pack("{so}", gt_choice_word(GT_METRIC_NAMES, metric).text,
                                            gt_json_number(metrics[metric])));
    }
    return values;
}

json_t *gt_metrics_to_json(gt_predictions *folds, int count, gt_random random) {
    int patients = 0;
    int visits = 0;
    for (int fold = 0; fold < count; fold++) {
        gt_predictions_rank(&folds[fold]);
        patients += folds[fold].patient_count;
        visits += folds[fold].count;
    }
    gt_arena arena = {0};
    int32_t *weights = GT_NEW(&arena, int32_t, patients);
    double *draws = GT_NEW(&arena, double, GT_METRICS *MOST_RESAMPLES);
    int drawn[GT_METRICS] = {0};
    double means[GT_METRICS];
    const double rounds =
        gt_clamp(RESAMPLED_VISITS / (1.0 + visits), FEWEST_RESAMPLES, MOST_RESAMPLES);
    for (int round = 0; !arena.failed && round < (int)rounds; round++) {
        mean_over_folds(folds, count, weights, &random, means);
        for (int metric = 0; metric < GT_METRICS; metric++) {
            draws[metric * MOST_RESAMPLES + drawn[metric]] = means[metric];
            drawn[metric] += !isnan(means[metric]);
        }
    }
    mean_over_folds(folds, count, NULL, NULL, means);
    json_t *values = arena.failed ? NULL : gt_metrics_name(means);
    json_t *intervals = json_object();
    for (int metric = 0; values && metric < GT_METRICS; metric++) {
        const gt_word name = gt_choice_word(GT_METRIC_NAMES, metric);
        double *own = &draws[metric * MOST_RESAMPLES];
        const int tail = drawn[metric] / 40;
        gt_sort(own, drawn[metric]);

        if (drawn[metric] > 0) {
            intervals =
                gt_json_merge(intervals, json_pack("{s[oo]}", name.text, gt_json_number(own[tail]),
                                                   gt_json_number(own[drawn[metric] - 1 - tail])));
        }
    }
    gt_arena_free(&arena);
    return gt_json_merge(values, json_pack("{so}", "intervals", intervals));
}
