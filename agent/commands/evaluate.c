/* A model's scores on a task, or on a table of recorded decisions. */
#include <glasstree/clinical.h>
#include <glasstree/train.h>

#include "base/result.h"
#include "clinical/scorecard.h"
#include "data/demos.h"
#include "rollout/score.h"
#include "train/imitation.h"

gt_status gt_evaluate(const gt_model *model, gt_env *env, const gt_options *options,
                      gt_result **result, gt_error *error) {
    gt_settings settings;
    gt_monitor monitor;
    gt_score score;
    GT_TRY(gt_thresholds_check(model, options, error));
    gt_settings_read(&settings, GT_EVAL, options);
    gt_monitor_init(&monitor, settings.listener);
    GT_TRY(gt_score_model(model, (gt_mode)settings.inference.mode, env,
                          &(gt_episode_plan){.first_seed = settings.seed,
                                             .episodes = settings.episodes,
                                             .monitor = &monitor},
                          &score, error));
    gt_mode mode = gt_model_mode(model, settings.inference.mode);
    json_t *values = gt_json_merge(gt_score_to_json(&score, env),
                                   json_pack("{ss}", "mode", gt_choice_word(GT_MODES, mode).text));
    gt_text summary = {0};
    gt_score_describe(values, &summary);
    return gt_result_create(values, &summary, result, error);
}

static gt_status evaluate(const gt_model *model, const char *path, const gt_settings *settings,
                          gt_visits *visits, json_t **values, gt_error *error) {
    gt_monitor monitor;
    gt_model own;
    gt_follower follower;
    gt_predictions predictions;
    gt_evolution evolution = {0};
    gt_monitor_init(&monitor, settings->listener);
    GT_TRY(gt_visits_for(visits, path, model, &own, true, &settings->table, &monitor, error));
    int32_t *everyone = GT_NEW(&visits->arena, int32_t, visits->patient_count);
    GT_TRY(gt_follower_open(&follower, &own, visits, &settings->inference, &visits->arena, error));
    for (int patient = 0; patient < visits->patient_count; patient++) {
        everyone[patient] = patient;
    }
    GT_TRY(gt_follow_patients(&follower, (gt_patients){visits->patient_count, everyone}, &monitor,
                              &predictions, &evolution, &visits->arena, error));
    if (predictions.count == 0) {
        return GT_REFUSE(error, "%s has no recorded action to score against; check --action", path);
    }
    *values =
        gt_json_merge(gt_metrics_to_json(&predictions, 1, (gt_random){(uint64_t)settings->seed}),
                      gt_evolution_to_json(&evolution));
    *values = gt_json_merge(*values,
                            json_pack("{ss si si so}", "mode",
                                      gt_choice_word(GT_MODES, follower.reader.mode).text,
                                      "patients", visits->patient_count, "visits",
                                      predictions.count, "notes", gt_json_lines(&visits->notes)));
    return GT_OK;
}

/* A task's continuous actions are read as demonstrations, and have an agreement but no ranking. */
static gt_status evaluate_amounts(const gt_model *model, const char *path,
                                  const gt_options *options, gt_result **result, gt_error *error) {
    gt_settings settings;
    gt_monitor monitor;
    gt_demos demos;
    gt_text summary = {0};
    double agreement = 0;
    gt_settings_read(&settings, GT_DISTILL, options);
    gt_monitor_init(&monitor, settings.listener);
    settings.table.demos = path;
    const gt_mode mode =
        gt_options_get(options, "mode") ? (gt_mode)settings.inference.mode : GT_MODE_OWN;
    gt_status status =
        gt_demos_read(&demos, &model->spaces, &settings.table, &monitor, &summary, error);
    const int steps = demos.samples.count;
    status = status == GT_OK
                 ? gt_agreement(model, mode, &demos.samples, steps, &agreement, NULL, error)
                 : status;
    gt_demos_free(&demos);
    if (status != GT_OK) {
        gt_text_free(&summary);
        return status;
    }
    gt_text_add(&summary, "Agreement %.2f%% on %d steps\n", 100 * agreement, steps);
    return gt_result_create(json_pack("{sn sn sn so si}", "auroc", "auprc", "brier", "accuracy",
                                      gt_json_number(agreement), "steps", steps),
                            &summary, result, error);
}

gt_status gt_evaluate_table(const gt_model *model, const char *path, const gt_options *options,
                            gt_result **result, gt_error *error) {
    gt_settings settings;
    gt_visits visits = {0};
    json_t *values = NULL;
    const char *const playing[] = {"env",     "episodes",          "env-arg",
                                   "wrapper", "max-episode-steps", "feature-names"};
    GT_TRY(gt_thresholds_check(model, options, error));
    GT_TRY(gt_options_forbid(options, playing, GT_COUNT(playing), "a task, and not --data", error));
    if (model->spaces.continuous && !model->schema) {
        return evaluate_amounts(model, path, options, result, error);
    }
    gt_settings_read(&settings, GT_EVAL, options);
    const gt_status status = evaluate(model, path, &settings, &visits, &values, error);
    gt_visits_free(&visits);
    GT_TRY(status);
    gt_text summary = {0};
    gt_text_add(&summary, "On %.0f visits of %.0f patients, with 95%% intervals:\n",
                gt_json_get_number(values, "visits"), gt_json_get_number(values, "patients"));
    gt_scores_describe(values,
                       settings.inference.thresholds >= 0 ? "visits' trees"
                                                          : gt_json_get_text(values, "mode"),
                       &summary);
    gt_result_add_notes(&summary, values);
    return gt_result_create(values, &summary, result, error);
}
