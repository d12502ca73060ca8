#include "clinical/scores/scorecard.h"

#include "clinical/scores/action_history.h"
#include "clinical/scores/previous_action.h"
#include "policy/spec.h"

/* The place for one model's predictions in the present fold. `row` is a GT_SCORED_.... */
static gt_status find_predictions(gt_scorecard *scorecard, int row, gt_predictions **predictions,
                                  gt_error *error) {
    if (!scorecard->predictions[row]) {
        scorecard->predictions[row] =
            GT_NEW(&scorecard->arena, gt_predictions, scorecard->fold_count);
        GT_TRY(gt_arena_check(&scorecard->arena, error));
    }
    *predictions = &scorecard->predictions[row][scorecard->folds_done];
    return GT_OK;
}

/* A baseline's evolution errors are not reported. */
static gt_status score_model(gt_scorecard *scorecard, int row, const gt_model *model,
                             gt_patients test, gt_error *error) {
    gt_evolution_errors unreported = {0};
    gt_evolution_errors *evolution =
        row < GT_SCORED_FIRST_BASELINE ? &scorecard->evolution : &unreported;
    gt_predictions *predictions = NULL;
    gt_follower follower;
    GT_TRY(find_predictions(scorecard, row, &predictions, error));
    GT_TRY(gt_follower_open(&follower, model, scorecard->visits, NULL, &scorecard->arena, error));
    return gt_follow_patients(&follower, test, scorecard->monitor, predictions, evolution,
                              &scorecard->arena, error);
}

static gt_status score_baselines(gt_scorecard *scorecard, const gt_split *split,
                                 const gt_fitted *fitted, gt_error *error) {
    gt_predictions *predictions = NULL;
    GT_TRY(find_predictions(scorecard, GT_SCORED_PREVIOUS_ACTION, &predictions, error));
    GT_TRY(gt_previous_action_predict(scorecard->visits, split->seen, split->test, predictions,
                                      &scorecard->arena, error));
    GT_TRY(find_predictions(scorecard, GT_SCORED_ACTION_HISTORY, &predictions, error));
    GT_TRY(
        gt_action_history_predict(scorecard->visits, split, predictions, &scorecard->arena, error));
    for (int i = 0; i < GT_BASELINE_COUNT; i++) {
        GT_TRY(score_model(scorecard, GT_SCORED_FIRST_BASELINE + i, fitted->baselines[i],
                           split->test, error));
    }
    return GT_OK;
}

gt_status gt_scorecard_add(gt_scorecard *scorecard, const char *fold_name, const gt_split *split,
                           const gt_fitted *fitted, const gt_model *hard, gt_error *error) {
    const gt_model *result = hard ? hard : fitted->soft;
    gt_monitor_begin(scorecard->monitor, "scoring", "patients", 0, 0);
    GT_TRY(score_model(scorecard, GT_SCORED_RESULT, result, split->test, error));
    if (hard) {
        GT_TRY(score_model(scorecard, GT_SCORED_SOFT, fitted->soft, split->test, error));
    }
    if (fitted->baselines[0]) {
        GT_TRY(score_baselines(scorecard, split, fitted, error));
    }

    gt_predictions *predictions = &scorecard->predictions[GT_SCORED_RESULT][scorecard->folds_done];
    double metrics[GT_METRICS];
    gt_predictions_rank(predictions);
    gt_metrics_measure(predictions, NULL, metrics);
    json_t *fold = json_pack("{so si si si sI}", "fold", gt_json_text(fold_name), "patients",
                             split->test.count, "conditions", gt_policy_conditions(result->policy),
                             "soft_parameters", fitted->soft->policy->parameter_count, "updates",
                             (json_int_t)fitted->updates);
    fold = gt_json_merge(fold, gt_metrics_by_name(metrics));
    if (scorecard->folds_done == 0) {
        scorecard->folds = json_array();
    }
    scorecard->folds = gt_json_append(scorecard->folds, fold);
    scorecard->folds_done++;
    if (!scorecard->folds) {
        return GT_NO_MEMORY(error);
    }
    return GT_OK;
}

/* Returns `object` with a model's metrics under `key`, if that model was scored. */
static json_t *add_metrics(json_t *object, const char *key, gt_scorecard *scorecard, int row,
                           gt_random random) {
    if (!scorecard->predictions[row]) {
        return object;
    }
    json_t *metrics =
        gt_metrics_to_json(scorecard->predictions[row], scorecard->folds_done, random);
    return gt_json_merge(object, json_pack("{so}", key, metrics));
}

json_t *gt_scorecard_to_json(gt_scorecard *scorecard, gt_random random) {
    json_t *values =
        gt_metrics_to_json(scorecard->predictions[GT_SCORED_RESULT], scorecard->folds_done, random);
    values = add_metrics(values, "soft", scorecard, GT_SCORED_SOFT, random);
    values = gt_json_merge(values, gt_evolution_to_json(&scorecard->evolution));

    json_t *baselines =
        add_metrics(json_object(), "previous_action", scorecard, GT_SCORED_PREVIOUS_ACTION, random);
    baselines =
        add_metrics(baselines, "action_history", scorecard, GT_SCORED_ACTION_HISTORY, random);
    for (int i = 0; i < GT_BASELINE_COUNT; i++) {
        const gt_word name = gt_choice_word(GT_BASELINES, i);
        baselines =
            add_metrics(baselines, name.text, scorecard, GT_SCORED_FIRST_BASELINE + i, random);
    }
    json_t *folds = scorecard->folds ? json_incref(scorecard->folds) : json_array();
    return gt_json_merge(values, json_pack("{so so}", "baselines", baselines, "folds", folds));
}

void gt_scorecard_free(gt_scorecard *scorecard) {
    json_decref(scorecard->folds);
    gt_arena_free(&scorecard->arena);
}
