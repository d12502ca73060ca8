#include "study/summary.h"

#include "base/result.h"

#include <math.h>

enum { MAX_LISTED_CONDITIONS = 8 };

/* These two print the number under `key` with `format`, or nothing if there is none. */

static void add_number(gt_text *text, const char *format, const json_t *object, const char *key) {
    const double value = gt_json_get_number(object, key);
    if (!isnan(value)) {
        gt_text_add(text, format, value);
    }
}

static void add_percent(gt_text *text, const char *format, const json_t *object, const char *key) {
    const double share = gt_json_get_number(object, key);
    if (!isnan(share)) {
        gt_text_add(text, format, 100 * share);
    }
}

static void describe_scores(const json_t *group, gt_text *text) {
    const char *metric = gt_json_get_text(group, "score");
    gt_text_add(text, "  %s:", *metric ? metric : "no score");
    add_number(text, " mean %.4g", group, "mean");
    add_number(text, " (%.4g", group, "mean_low");
    add_number(text, " to %.4g)", group, "mean_high");
    add_number(text, ", interquartile mean %.4g", group, "iqm");
    add_number(text, " (%.4g", group, "iqm_low");
    add_number(text, " to %.4g)", group, "iqm_high");
    add_percent(text, "; %.0f%% solve the task", group, "solved_share");
    add_number(text, "; %.3f on starts", json_object_get(group, "starts"), "auroc");
    add_number(text, "; %.3f on stops", json_object_get(group, "stops"), "auroc");
    add_number(text, "\n  Conditions %.3g", group, "conditions");
}

static void describe_stability(const json_t *stability, gt_text *text) {
    add_number(text, "; distance %.2f between seeds", stability, "imitator_distance");
    add_number(text, "; distance %.2f to random trees", stability, "random_distance");
    add_number(text, ", %.2f to the teacher", stability, "teacher_distance");
    add_percent(text, "\n  Seeds agree on %.1f%% of actions", stability, "action_agreement");
    add_number(text, ", and on importance with a rank correlation of %.2f", stability,
               "importance_agreement");
    add_percent(text, "\n  They agree on %.1f%% of the visits where the recorded action changes",
                stability, "change_agreement");
    add_percent(text, "\n  They agree on %.1f%% of the visits where either predicts a change",
                stability, "predicted_change_agreement");
    add_percent(text, "\n  %.0f%% of a seed's conditions on inputs recur in four of five seeds",
                stability, "recurring_share");
}

static void describe_conditions(const json_t *conditions, gt_text *text) {
    const size_t count = GT_MIN(json_array_size(conditions), MAX_LISTED_CONDITIONS);
    for (size_t i = 0; i < count; i++) {
        const json_t *condition = json_array_get(conditions, i);
        gt_text_add(text, "  %3.0f%% of seeds test %s ",
                    100 * gt_json_get_number(condition, "share"),
                    gt_json_get_text(condition, "sum"));
        if (json_object_get(condition, "category")) {
            gt_text_add(text, "for \"%s\"\n", gt_json_get_text(condition, "category"));
        } else {
            gt_text_add(text, "against %.3g +- %.2g\n", gt_json_get_number(condition, "threshold"),
                        gt_json_get_number(condition, "threshold_std"));
        }
    }
}

static void describe_remembered(const json_t *features, gt_text *text) {
    for (size_t i = 0; i < json_array_size(features); i++) {
        const json_t *feature = json_array_get(features, i);
        gt_text_add(text, "  %3.0f%% of seeds remember %s\n",
                    100 * gt_json_get_number(feature, "share"), gt_json_get_text(feature, "name"));
    }
}

static void describe_group(const json_t *group, gt_text *text) {
    const double finished = gt_json_get_number(group, "runs");
    gt_text_add(text, "%s: %.0f finished\n", gt_json_get_text(group, "name"), finished);
    if (finished == 0) {
        return;
    }
    const json_t *stability = json_object_get(group, "stability");
    describe_scores(group, text);
    describe_stability(stability, text);
    gt_text_add(text, "\n");
    const char *typical_run = gt_json_get_text(group, "typical_run");
    if (*typical_run) {
        gt_text_add(text, "  The most typical run is %s\n", typical_run);
    }
    describe_remembered(json_object_get(stability, "remembered"), text);
    describe_conditions(json_object_get(stability, "conditions"), text);
}

void gt_study_describe(const json_t *values, gt_text *text) {
    const json_t *groups = json_object_get(values, "groups");
    for (size_t i = 0; i < json_array_size(groups); i++) {
        describe_group(json_array_get(groups, i), text);
    }
    const json_t *failures = json_object_get(values, "failures");
    for (size_t i = 0; i < json_array_size(failures); i++) {
        const json_t *failure = json_array_get(failures, i);
        gt_text_add(text, "%s failed: %s\n", gt_json_get_text(failure, "run"),
                    gt_json_get_text(failure, "error"));
    }
    gt_result_add_notes(text, values);
    const double waiting = gt_json_get_number(values, "waiting");
    if (waiting > 0) {
        gt_text_add(text,
                    "Other shards or processes have %.0f runs left. When they end, "
                    "--resume gives the statistics\n",
                    waiting);
    } else {
        gt_text_add(text, "Intervals are 95%% bootstrap intervals over the seeds\n");
    }
    if (*gt_json_get_text(values, "run")) {
        gt_text_add(text, "Saved in %s\n", gt_json_get_text(values, "run"));
    }
}
