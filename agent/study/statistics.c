#include "study/statistics.h"

#include "base/floats.h"
#include "base/moments.h"
#include "base/random.h"

const char *const gt_study_metrics[GT_STUDY_METRIC_COUNT] = {
    "return_mean", "auroc",      "r2",         "accuracy", "auprc",  "brier",
    "rmse",        "conditions", "parameters", "steps",    "seconds"};

/* This many of the first metrics can be a group's score. It is the first one that its runs have. */
enum { SCORE_METRICS = 4 };

/* A 95% interval leaves out 2.5% of the resamples at each end. */
enum { RESAMPLES = 2000, TAIL_RESAMPLES = RESAMPLES / 40 };

/* Returns the moments of a metric over the group's runs that have it. Their values go to `values`,
 * unless that is NULL. values: [seed_count] */
static gt_moments collect_metric(const gt_grid *grid, int group, const char *metric,
                                 double *values) {
    const gt_study_run *runs = gt_grid_group_runs(grid, group);
    gt_moments moments = {0};
    for (int i = 0; i < grid->seed_count; i++) {
        const double value = gt_json_get_number(runs[i].result, metric);
        if (isnan(value)) {
            continue;
        }
        if (values) {
            values[(int)moments.count] = value;
        }
        gt_moments_add(&moments, value);
    }
    return moments;
}

/* Returns NULL if no run has a score. */
static const char *find_score_metric(const gt_grid *grid, int group) {
    for (int i = 0; i < SCORE_METRICS; i++) {
        if (collect_metric(grid, group, gt_study_metrics[i], NULL).count > 0) {
            return gt_study_metrics[i];
        }
    }
    return NULL;
}

/* Sorts the values, and returns their mean without `trimmed` of them at each end. */
static double trimmed_mean(double *values, int count, int trimmed) {
    gt_sort(values, count);
    double sum = 0;
    for (int i = trimmed; i < count - trimmed; i++) {
        sum += values[i];
    }
    return sum / (count - 2 * trimmed);
}

/* Returns a trimmed mean and its percentile bootstrap interval, under the keys NAME, NAME_low and
 * NAME_high. It sorts the scores. resample: [count] of scratch memory */
static json_t *bootstrap_to_json(const char *name, double *scores, int count, int trimmed,
                                 double *resample) {
    const double estimate = trimmed_mean(scores, count, trimmed);
    double low = NAN;
    double high = NAN;
    if (count > 1) {
        double means[RESAMPLES];
        gt_random random = {0};
        for (int round = 0; round < RESAMPLES; round++) {
            for (int i = 0; i < count; i++) {
                resample[i] = scores[gt_random_below(&random, (uint32_t)count)];
            }
            means[round] = trimmed_mean(resample, count, trimmed);
        }
        gt_sort(means, RESAMPLES);
        low = means[TAIL_RESAMPLES];
        high = means[RESAMPLES - 1 - TAIL_RESAMPLES];
    }
    return json_pack("{so s+o s+o}", name, gt_json_number(estimate), name, "_low",
                     gt_json_number(low), name, "_high", gt_json_number(high));
}

static double solved_share(const double *scores, int count, double solved_score) {
    if (isnan(solved_score) || count == 0) {
        return NAN;
    }
    int solved = 0;
    for (int i = 0; i < count; i++) {
        if (scores[i] >= solved_score) {
            solved++;
        }
    }
    return (double)solved / count;
}

static json_t *scores_to_json(const gt_grid *grid, int group, double solved_score,
                              gt_arena *arena) {
    double *scores = GT_NEW(arena, double, grid->seed_count);
    double *resample = GT_NEW(arena, double, grid->seed_count);
    if (!scores || !resample) {
        return NULL;
    }
    const char *metric = find_score_metric(grid, group);
    gt_moments moments = {0};
    if (metric) {
        moments = collect_metric(grid, group, metric, scores);
    }
    const int count = (int)moments.count;
    const double sample_std = sqrt(moments.squares / (count - 1));
    json_t *values =
        json_pack("{so so so}", "score", gt_json_text(metric), "std", gt_json_number(sample_std),
                  "solved_share", gt_json_number(solved_share(scores, count, solved_score)));
    values = gt_json_merge(values, bootstrap_to_json("mean", scores, count, 0, resample));
    /* The interquartile mean leaves out a quarter of the scores at each end. */
    return gt_json_merge(values, bootstrap_to_json("iqm", scores, count, count / 4, resample));
}

/* Returns the group's name, the values of its varied options, and how its runs ended. */
static json_t *overview_to_json(const gt_grid *grid, int group) {
    json_t *setting = json_object();
    for (int i = 0; i < grid->varied_count; i++) {
        json_t *value = gt_json_text(grid->groups[group].values[i]);
        setting = gt_json_merge(setting, json_pack("{so}", grid->varied_names[i], value));
    }
    const gt_study_run *runs = gt_grid_group_runs(grid, group);
    int finished = 0;
    int failed = 0;
    for (int i = 0; i < grid->seed_count; i++) {
        if (runs[i].result) {
            finished++;
        } else if (runs[i].error_message) {
            failed++;
        }
    }
    return json_pack("{so so si si}", "name", gt_json_text(grid->groups[group].name), "setting",
                     setting, "runs", finished, "failed", failed);
}

/* The mean AUROC of a group's fits on "starts" or "stops". It is NaN for other runs. */
static json_t *transition_to_json(const gt_grid *grid, int group, const char *key) {
    const gt_study_run *runs = gt_grid_group_runs(grid, group);
    gt_moments moments = {0};
    for (int i = 0; i < grid->seed_count; i++) {
        const double auroc = gt_json_get_number(json_object_get(runs[i].result, key), "auroc");
        if (!isnan(auroc)) {
            gt_moments_add(&moments, auroc);
        }
    }
    return json_pack("{s{so}}", key, "auroc", gt_json_number(gt_moments_mean(&moments)));
}

json_t *gt_group_to_json(const gt_grid *grid, int group, double solved_score) {
    json_t *values = overview_to_json(grid, group);
    for (int i = 0; i < GT_STUDY_METRIC_COUNT; i++) {
        const gt_moments moments = collect_metric(grid, group, gt_study_metrics[i], NULL);
        json_t *mean = gt_json_number(gt_moments_mean(&moments));
        values = gt_json_merge(values, json_pack("{so}", gt_study_metrics[i], mean));
    }
    values = gt_json_merge(values, transition_to_json(grid, group, "starts"));
    values = gt_json_merge(values, transition_to_json(grid, group, "stops"));
    gt_arena arena = {0};
    values = gt_json_merge(values, scores_to_json(grid, group, solved_score, &arena));
    gt_arena_free(&arena);
    return values;
}
