/* The command `eval`: the scores of a model or a teacher on a task, or those of a model on a table
 * of recorded decisions. */
#include <glasstree/clinical.h>
#include <glasstree/train.h>

#include "base/files.h"
#include "base/result.h"
#include "clinical/follow.h"
#include "clinical/scores/scorecard.h"
#include "commands/unused_inputs.h"
#include "data/demos.h"
#include "rollout/demonstrate.h"
#include "rollout/score.h"
#include "train/imitation/held_out.h"

/* An evaluation of a model, or else of a teacher, on a task. */
typedef struct {
    const gt_model *model;
    const gt_teacher *teacher;
    const gt_env *env;
    gt_settings settings;
    gt_score score;
} task_evaluation;

/* outcomes: [episodes], or NULL */
static gt_status play(task_evaluation *evaluation, gt_episode_outcome *outcomes, gt_error *error) {
    const gt_settings *settings = &evaluation->settings;
    gt_monitor monitor;
    gt_monitor_init(&monitor, settings->listener);
    const gt_episode_plan plan = {
        .first_seed = settings->seed,
        .episodes = settings->episodes,
        .monitor = &monitor,
        .outcomes = outcomes,
    };
    if (evaluation->model) {
        return gt_score_model(evaluation->model, (gt_mode)settings->inference.mode, evaluation->env,
                              &plan, &evaluation->score, error);
    }
    gt_monitor_begin(&monitor, "scoring the teacher", "episodes", 0, settings->episodes);
    return gt_score_teacher(evaluation->teacher, evaluation->env, &plan, &evaluation->score, error);
}

static gt_status play_and_write(task_evaluation *evaluation, gt_atomic_file *file, gt_arena *arena,
                                gt_error *error) {
    const int episodes = evaluation->settings.episodes;
    gt_episode_outcome *outcomes = GT_NEW(arena, gt_episode_outcome, episodes);
    GT_TRY(gt_arena_check(arena, error));
    GT_TRY(play(evaluation, outcomes, error));
    gt_text rows = {0};
    gt_text_add(&rows, GT_OUTCOME_COLUMNS "\n");
    for (int episode = 0; episode < episodes; episode++) {
        gt_episode_outcome_add_cells(&rows, &outcomes[episode]);
    }
    const gt_status status = gt_atomic_file_add(file, &rows, error);
    gt_text_free(&rows);
    return status;
}

/* The file is opened first, so that a bad path costs no episodes. */
static gt_status play_into_file(task_evaluation *evaluation, gt_error *error) {
    const gt_output_settings *output = &evaluation->settings.output;
    gt_atomic_file file;
    GT_TRY(gt_atomic_file_open_new(&file, output->path, output->force, error));
    gt_arena arena = {0};
    const gt_status status = play_and_write(evaluation, &file, &arena, error);
    gt_arena_free(&arena);
    return gt_atomic_file_close(&file, status, error);
}

static gt_status report(const task_evaluation *evaluation, gt_result **result, gt_error *error) {
    const gt_score *score = &evaluation->score;
    gt_text summary = {0};
    json_t *values = gt_score_to_json(score, evaluation->env);
    if (evaluation->model) {
        const gt_mode mode = gt_model_mode(evaluation->model, evaluation->settings.inference.mode);
        values =
            gt_json_merge(values, json_pack("{ss}", "mode", gt_choice_word(GT_MODES, mode).text));
    } else {
        const char *name = evaluation->teacher->def.name;
        values = gt_json_merge(values, json_pack("{so}", "teacher", gt_json_text(name)));
        gt_text_add(&summary, "The teacher %s\n", name);
    }
    gt_text notes = {0};
    gt_env_add_notes(evaluation->env, &notes);
    gt_score_add_notes(score, evaluation->env, &notes);
    gt_teacher_add_notes(evaluation->teacher, &notes);
    values = gt_json_merge(values, json_pack("{sI so}", "steps", (json_int_t)score->steps, "notes",
                                             gt_json_lines(&notes)));
    gt_text_free(&notes);

    gt_score_describe(values, &summary);
    gt_score_describe_spread(score, &summary);
    gt_result_add_notes(&summary, values);
    if (evaluation->settings.output.path) {
        gt_text_add(&summary, "Saved in %s\n", evaluation->settings.output.path);
    }
    return gt_result_create(values, &summary, result, error);
}

/* A program may evaluate with the options that it trained with, whose "out" is the run's folder. */
static bool asks_for_file(const gt_options *options) {
    return gt_options_get(options, "out") && gt_options_command(options) == GT_EVAL;
}

static gt_status evaluate_on_task(task_evaluation *evaluation, const gt_options *options,
                                  gt_result **result, gt_error *error) {
    gt_settings_read(&evaluation->settings, GT_EVAL, options);
    if (asks_for_file(options)) {
        GT_TRY(play_into_file(evaluation, error));
    } else {
        evaluation->settings.output.path = NULL;
        GT_TRY(play(evaluation, NULL, error));
    }
    GT_TRY(report(evaluation, result, error));
    const gt_used_inputs inputs = {
        .model = evaluation->model, .teacher = evaluation->teacher, .env = evaluation->env};
    const gt_unused_reasons unused = gt_find_unused(inputs, options);
    return gt_result_note_unused(result, options, GT_EVAL, &unused, error);
}

gt_status gt_evaluate(const gt_model *model, gt_env *env, const gt_options *options,
                      gt_result **result, gt_error *error) {
    GT_TRY(gt_thresholds_check(model, options, error));
    task_evaluation evaluation = {.model = model, .env = env};
    return evaluate_on_task(&evaluation, options, result, error);
}

gt_status gt_evaluate_teacher(gt_env *env, gt_teacher *teacher, const gt_options *options,
                              gt_result **result, gt_error *error) {
    static const char *const MODEL_OPTIONS[] = {"data", "mode", "thresholds"};
    GT_TRY(gt_options_forbid(options, MODEL_OPTIONS, GT_COUNT(MODEL_OPTIONS),
                             "a model, and not --teacher", error));
    task_evaluation evaluation = {.teacher = teacher, .env = env};
    return evaluate_on_task(&evaluation, options, result, error);
}

/* Reads the table into `visits`, which the caller frees, and scores the model on every patient. */
static gt_status score_visits(const gt_model *model, const char *path, const gt_settings *settings,
                              gt_visits *visits, json_t **values, gt_error *error) {
    gt_monitor monitor;
    gt_monitor_init(&monitor, settings->listener);
    gt_model with_schema;
    GT_TRY(gt_visits_read_for_model(visits, path, model, &with_schema, true, &settings->table,
                                    &monitor, error));
    gt_arena *arena = &visits->arena;
    gt_follower follower;
    GT_TRY(gt_follower_open(&follower, &with_schema, visits, &settings->inference, arena, error));

    int32_t *indices = GT_NEW(arena, int32_t, visits->patient_count);
    GT_TRY(gt_arena_check(arena, error));
    for (int patient = 0; patient < visits->patient_count; patient++) {
        indices[patient] = patient;
    }
    const gt_patients everyone = {.count = visits->patient_count, .indices = indices};
    gt_predictions predictions;
    gt_evolution_errors evolution = {0};
    GT_TRY(
        gt_follow_patients(&follower, everyone, &monitor, &predictions, &evolution, arena, error));
    if (predictions.count == 0) {
        return GT_REFUSE(error, "%s has no recorded action to score against; check --action", path);
    }

    const gt_random bootstrap = {(uint64_t)settings->seed};
    json_t *scores = gt_json_merge(gt_metrics_to_json(&predictions, 1, bootstrap),
                                   gt_evolution_to_json(&evolution));
    if (scores && !model->schema) {
        /* A task's first action need not mean doing nothing. */
        json_object_del(scores, "starts");
        json_object_del(scores, "stops");
    }
    const gt_word mode = gt_choice_word(GT_MODES, follower.actor.mode);
    json_t *details =
        json_pack("{ss si si so}", "mode", mode.text, "patients", visits->patient_count, "visits",
                  predictions.count, "notes", gt_json_lines(&visits->notes));
    *values = gt_json_merge(scores, details);
    return GT_OK;
}

static gt_status evaluate_visits(const gt_model *model, const char *path, const gt_options *options,
                                 gt_result **result, gt_error *error) {
    gt_settings settings;
    gt_settings_read(&settings, GT_EVAL, options);
    gt_visits visits = {0};
    json_t *values = NULL;
    const gt_status status = score_visits(model, path, &settings, &visits, &values, error);
    gt_visits_free(&visits);
    GT_TRY(status);

    gt_text summary = {0};
    const double rows = gt_json_get_number(values, "visits");
    const double groups = gt_json_get_number(values, "patients");
    if (model->schema) {
        gt_text_add(&summary, "On %.0f visits of %.0f patient%s, with 95%% intervals:\n", rows,
                    groups, groups == 1 ? "" : "s");
    } else {
        gt_text_add(
            &summary, "Agreement %.2f%% on %.0f steps of %.0f episode%s. With 95%% intervals:\n",
            100 * gt_json_get_number(values, "accuracy"), rows, groups, groups == 1 ? "" : "s");
    }
    const bool uses_thresholds = settings.inference.thresholds != GT_THRESHOLDS_NONE;
    const char *label = uses_thresholds ? "visits' trees" : gt_json_get_text(values, "mode");
    gt_scores_describe(values, label, &summary);
    gt_result_add_notes(&summary, values);
    return gt_result_create(values, &summary, result, error);
}

/* A table of a task's continuous actions is read as `distill` reads demonstrations. It gives R2
 * and accuracy, but none of the scores that need probabilities. */
static gt_status evaluate_demonstrations(const gt_model *model, const char *path,
                                         const gt_options *options, gt_result **result,
                                         gt_error *error) {
    gt_settings settings;
    gt_settings_read(&settings, GT_DISTILL, options);
    settings.table.demos = path;
    /* The default mode of `distill` must not replace the model's own. */
    gt_mode mode = GT_MODE_DEFAULT;
    if (gt_options_get(options, "mode")) {
        mode = (gt_mode)settings.inference.mode;
    }
    gt_monitor monitor;
    gt_monitor_init(&monitor, settings.listener);

    gt_demos demos;
    gt_text notes = {0};
    gt_status status =
        gt_demos_read(&demos, &model->spaces, &settings.table, &monitor, &notes, error);
    const int steps = demos.samples.count;
    gt_fidelity fidelity = {0};
    if (status == GT_OK) {
        status = gt_model_fidelity(model, mode, &demos.samples, steps, &fidelity, error);
    }
    gt_demos_free(&demos);
    if (status != GT_OK) {
        gt_text_free(&notes);
        return status;
    }

    json_t *values = json_pack("{sn sn sn so so si so}", "auroc", "auprc", "brier", "accuracy",
                               gt_json_number(fidelity.accuracy), "r2", gt_json_number(fidelity.r2),
                               "steps", steps, "notes", gt_json_lines(&notes));
    gt_text_free(&notes);
    gt_text summary = {0};
    gt_text_add(&summary, "R2 %.4f on %d steps; accuracy %.2f%% of the bounds' width\n",
                fidelity.r2, steps, 100 * fidelity.accuracy);
    gt_result_add_notes(&summary, values);
    return gt_result_create(values, &summary, result, error);
}

gt_status gt_evaluate_table(const gt_model *model, const char *path, const gt_options *options,
                            gt_result **result, gt_error *error) {
    static const char *const TASK_OPTIONS[] = {"env",     "episodes",          "env-arg",
                                               "wrapper", "max-episode-steps", "feature-names"};
    GT_TRY(gt_thresholds_check(model, options, error));
    GT_TRY(gt_options_forbid(options, TASK_OPTIONS, GT_COUNT(TASK_OPTIONS),
                             "a task, and not --data", error));
    if (asks_for_file(options)) {
        return GT_REFUSE(error, "-o writes the episodes of a task, and --data plays none; leave it "
                                "out, or use predict for a row for each row of the table");
    }
    gt_unused_reasons unused =
        gt_find_unused((gt_used_inputs){.model = model, .reads_table = true}, options);
    if (model->spaces.continuous && !model->schema) {
        GT_TRY(evaluate_demonstrations(model, path, options, result, error));
        unused.no_visits = true;
        unused.no_times = true;
        unused.nothing_random = true;
    } else {
        GT_TRY(evaluate_visits(model, path, options, result, error));
    }
    return gt_result_note_unused(result, options, GT_EVAL, &unused, error);
}
