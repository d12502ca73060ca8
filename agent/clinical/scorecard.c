#include "clinical/scorecard.h"

#include "policy/spec.h"

#include <string.h>

/* The baseline that knows the previous action and no more: it repeats an amount, and counts what
 * followed each named action, and what came first. */
static gt_status predict_from_previous(gt_scorecard *scores, const gt_split *split,
                                       gt_predictions *predictions, gt_error *error) {
    const gt_visits *visits = scores->visits;
    const int outputs = visits->spaces.action_count;
    const bool continuous = visits->spaces.continuous;
    gt_moments *after = GT_NEW(&scores->arena, gt_moments, (1 + outputs) * outputs);
    GT_TRY(gt_predictions_init(predictions, gt_patients_visits(visits, split->test), outputs,
                               &scores->arena, error));
    for (int i = -split->seen.count; i < split->test.count; i++) {
        const int patient = i < 0 ? split->seen.at[-1 - i] : split->test.at[i];
        double previous = NAN;
        for (int index = visits->starts[patient]; index < visits->starts[patient + 1]; index++) {
            const double action = visits->visits[index].cells[0];
            gt_moments *row =
                &after[continuous || isnan(previous) ? 0 : (1 + (int)previous) * outputs];
            double predicted[GT_MAX_ACTIONS];
            for (int k = 0; k < outputs; k++) {
                if (i < 0 && !isnan(action) && (!continuous || isnan(previous))) {
                    gt_moments_add(&row[k], continuous ? action : action == k);
                }
                predicted[k] =
                    !continuous ? (row[k].mean * row[k].count + 1.0 / outputs) / (row[k].count + 1)
                    : isnan(previous) ? row[k].mean
                                      : previous;
            }
            if (i >= 0) {
                gt_predictions_add(predictions, i, action, predicted);
            }
            previous = isnan(action) ? previous : action;
        }
    }
    return GT_OK;
}

static gt_status score(gt_scorecard *scores, int which, const gt_model *model,
                       const gt_split *split, gt_error *error) {
    if (!scores->predictions[which]) {
        scores->predictions[which] = GT_NEW(&scores->arena, gt_predictions, scores->room);
        GT_TRY(gt_arena_check(&scores->arena, error));
    }
    gt_predictions *predictions = &scores->predictions[which][scores->count];
    if (!model) {
        return predict_from_previous(scores, split, predictions, error);
    }
    gt_follower follower;
    GT_TRY(gt_follower_open(&follower, model, scores->visits, NULL, &scores->arena, error));
    return gt_follow_patients(&follower, split->test, scores->monitor, predictions,
                              which <= GT_SCORED_SOFT ? &scores->evolution : &(gt_evolution){0},
                              &scores->arena, error);
}

gt_status gt_scorecard_add(gt_scorecard *scores, const char *name, const gt_split *split,
                           const gt_fitted *fitted, const gt_model *hard, gt_error *error) {
    const gt_model *result = hard ? hard : fitted->soft;
    gt_monitor_begin(scores->monitor, "scoring", "patients", 0, 0);
    GT_TRY(score(scores, GT_SCORED_RESULT, result, split, error));
    GT_TRY(hard ? score(scores, GT_SCORED_SOFT, fitted->soft, split, error) : GT_OK);
    GT_TRY(fitted->baselines[0] ? score(scores, GT_SCORED_PREVIOUS, NULL, split, error) : GT_OK);
    for (int i = 0; i < GT_BASELINE_COUNT && fitted->baselines[i]; i++) {
        GT_TRY(score(scores, GT_SCORED_LEARNT + i, fitted->baselines[i], split, error));
    }
    gt_predictions *own = &scores->predictions[GT_SCORED_RESULT][scores->count++];
    double metrics[GT_METRICS];
    gt_predictions_rank(own);
    gt_metrics_measure(own, NULL, metrics);
    json_t *fold =
        json_pack("{so si si si sI}", "fold", gt_json_text(name), "patients", split->test.count,
                  "conditions", gt_policy_conditions(result->policy), "soft_parameters",
                  fitted->soft->policy->parameter_count, "updates", (json_int_t)fitted->updates);
    scores->folds = gt_json_append(scores->count > 1 ? scores->folds : json_array(),
                                   gt_json_merge(fold, gt_metrics_name(metrics)));
    return scores->folds ? GT_OK : GT_NO_MEMORY(error);
}

json_t *gt_scorecard_to_json(gt_scorecard *scores, gt_random random) {
    json_t *values =
        gt_metrics_to_json(scores->predictions[GT_SCORED_RESULT], scores->count, random);
    json_t *baselines = json_object();
    for (int which = GT_SCORED_SOFT; which < GT_SCORED_MODELS; which++) {
        json_t **into = which == GT_SCORED_SOFT ? &values : &baselines;
        const gt_word name = gt_choice_word("|soft|previous_action|" GT_BASELINES, which);
        if (scores->predictions[which]) {
            *into = gt_json_merge(*into, json_pack("{so}", name.text,
                                                   gt_metrics_to_json(scores->predictions[which],
                                                                      scores->count, random)));
        }
    }
    values = gt_json_merge(values, gt_evolution_to_json(&scores->evolution));
    return gt_json_merge(values,
                         json_pack("{so so}", "baselines", baselines, "folds",
                                   scores->folds ? json_incref(scores->folds) : json_array()));
}

void gt_scorecard_free(gt_scorecard *scores) {
    json_decref(scores->folds);
    gt_arena_free(&scores->arena);
}

typedef struct {
    const char *key, *heading;
} metric;

static void add_row(gt_text *text, const char *label, const json_t *values, const metric *metrics) {
    if (!values) {
        return;
    }
    gt_text_add(text, "  %-16s", label);
    for (int i = 0; i < 3; i++) {
        const json_t *range = json_object_get(json_object_get(values, "intervals"), metrics[i].key);
        char cell[96] = "none";
        if (range) {
            gt_format(cell, sizeof cell,
                      strcmp(metrics->key, "rmse") == 0 ? "%.3g (%.3g to %.3g)"
                                                        : "%.3f (%.3f to %.3f)",
                      gt_json_get_number(values, metrics[i].key),
                      json_number_value(json_array_get(range, 0)),
                      json_number_value(json_array_get(range, 1)));
        }
        gt_text_add(text, i < 2 ? "  %-24s" : "  %s\n", cell);
    }
}

void gt_scores_describe(const json_t *values, const char *label, gt_text *text) {
    static const metric KINDS[][3] = {{{"auroc", "AUROC"}, {"auprc", "AUPRC"}, {"brier", "Brier"}},
                                      {{"rmse", "RMSE"}, {"mae", "MAE"}, {"r2", "R2"}}};
    const bool amounts = !isnan(gt_json_get_number(values, "rmse"));
    const metric *metrics = KINDS[amounts];
    const json_t *baselines = json_object_get(values, "baselines");
    gt_text_add(text, "  %-16s  %-24s  %-24s  %s\n", "", metrics[0].heading, metrics[1].heading,
                metrics[2].heading);
    add_row(text, label, values, metrics);
    add_row(text, "Soft model", json_object_get(values, "soft"), metrics);
    add_row(text, "Previous action", json_object_get(baselines, "previous_action"), metrics);
    add_row(text, amounts ? "Linear" : "Logistic", json_object_get(baselines, "logistic"), metrics);
    add_row(text, "Static tree", json_object_get(baselines, "static_tree"), metrics);
    add_row(text, "LSTM", json_object_get(baselines, "lstm"), metrics);
    if (!isnan(gt_json_get_number(values, "evolution_error"))) {
        gt_text_add(text,
                    "Evolution error %.0f%% of the measurements' variance; expecting no change "
                    "gives %.0f%%\n",
                    100 * gt_json_get_number(values, "evolution_error"),
                    100 * gt_json_get_number(values, "evolution_error_unchanged"));
    }
}
