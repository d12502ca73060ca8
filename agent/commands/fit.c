#include "commands/fit.h"

#include "clinical/harden_visits.h"
#include "clinical/scores/out_of_fold.h"
#include "clinical/scores/scorecard.h"
#include "clinical/trend_check.h"
#include "commands/fit_summary.h"
#include "commands/fit_table.h"
#include "export/diagram.h"
#include "policy/spec.h"
#include "train/job.h"

/* The run's random streams. Fold i has STREAM_FIRST_FOLD + i. */
enum { STREAM_SHUFFLE, STREAM_BOOTSTRAP, STREAM_ALL_PATIENTS, STREAM_FIRST_FOLD };
/* The streams within one split. */
enum { STREAM_TRAINING, STREAM_HARDENING };

/* With this many folds, each is so small a part of the run that its finished stages are enough to
 * resume from. Checkpoints within them would only fill the journal. */
enum { MANY_FOLDS = 10 };

typedef struct {
    gt_job job;
    gt_random random;
    gt_visits visits;
    gt_model init; /* a view of job.start, if there is one, that has a schema */
    gt_folds folds;
    gt_scorecard scorecard;
    gt_out_of_fold out_of_fold;
    gt_text log; /* of progress.csv */

    /* What an interrupt saves until the result's soft model is finished: that of the last fold, or
     * before any, one that is still in training. It may be NULL. */
    gt_model *fallback;
    const char *fallback_fold; /* which it was not fitted to; NULL if it is unfinished */
    bool has_trained;          /* whether this process has made any update */
} fit_run;

/* One split of the patients, and the models that are fitted to it. */
typedef struct {
    int fold; /* that is held out, or GT_NO_FOLD */
    const char *name;
    bool is_result; /* whether its models are saved as the run's own */
    gt_random random;
    gt_arena arena;
    gt_split split;
    gt_fitted fitted;
    gt_model *hard; /* NULL under --harden none */
} split_models;

static gt_status train_soft_model(fit_run *run, split_models *models, gt_error *error) {
    gt_job *job = &run->job;
    const gt_settings *settings = &job->settings;
    const gt_fit_plan plan = {
        .table = &settings->table,
        .policy = &settings->policy,
        .fit = &settings->fit,
        .mode = (gt_mode)settings->inference.mode,
        .threads = settings->threads,
        .visits = &run->visits,
        .init = job->initial_model ? &run->init : NULL,
        .kernel = job->kernel,
        .monitor = &job->monitor,
        .run = &job->run,
        .has_checkpoints = run->folds.count < MANY_FOLDS,
        .log = &run->log,
    };
    /* Baselines are of use only where there are patients to score them on. */
    const bool with_baselines = settings->fit.baselines && models->fold != GT_NO_FOLD;
    const gt_status status =
        gt_fit_split(&plan, &models->split, models->name, with_baselines,
                     gt_random_branch(models->random, STREAM_TRAINING), &models->fitted, error);
    run->has_trained = run->has_trained || job->monitor.done > 0;
    if (models->fitted.soft && (status == GT_OK || !run->fallback)) {
        gt_model_free(run->fallback);
        run->fallback = NULL;
        run->fallback_fold = status == GT_OK ? models->name : NULL;
        GT_TRY(gt_model_clone(models->fitted.soft, &run->fallback, error));
    }
    GT_TRY(status);
    GT_TRY(gt_run_write(&job->run, "progress.csv", &run->log, error));
    if (models->is_result) {
        GT_TRY(gt_job_keep(job, models->fitted.soft, error));
    }
    return GT_OK;
}

static gt_status write_diagram(fit_run *run, gt_error *error) {
    gt_diagram diagram = {0};
    gt_text svg = {0};
    gt_status status = gt_diagram_build(&diagram, run->job.model, GT_MODE_DEFAULT,
                                        (gt_traffic){.visits = &run->visits}, error);
    if (status == GT_OK) {
        gt_diagram_to_svg(&diagram, &svg);
        status = gt_run_write(&run->job.run, "rules.svg", &svg, error);
    }
    gt_text_free(&svg);
    gt_arena_free(&diagram.arena);
    return status;
}

static gt_status harden_soft_model(fit_run *run, split_models *models, gt_error *error) {
    gt_job *job = &run->job;
    if (models->is_result) {
        GT_TRY(gt_job_save(job, "soft.json", models->fitted.soft, error));
    }
    GT_TRY(gt_harden_to_machine(models->fitted.soft, &run->visits, models->split.seen,
                                &job->settings.harden, job->settings.threads,
                                gt_random_branch(models->random, STREAM_HARDENING), &job->monitor,
                                job->run.journal, &models->hard, error));
    if (models->is_result) {
        GT_TRY(gt_job_keep(job, models->hard, error));
        GT_TRY(write_diagram(run, error));
    }
    return GT_OK;
}

/* A model to go on from has settled its inputs. */
static gt_status note_useful_trend(fit_run *run, const split_models *models, gt_error *error) {
    const gt_table_settings *table = &run->job.settings.table;
    if (table->trends || run->job.initial_model) {
        return GT_OK;
    }
    const gt_model *model = models->hard ? models->hard : models->fitted.soft;
    return gt_note_useful_trend(model, &run->visits, models->split.seen, table, &run->visits.notes,
                                error);
}

static gt_status train_harden_and_score(fit_run *run, split_models *models, gt_error *error) {
    const gt_settings *settings = &run->job.settings;
    GT_TRY(gt_folds_split(&run->folds, &run->visits, models->fold,
                          settings->dataset.validation_share, &models->arena, &models->split,
                          error));
    GT_TRY(train_soft_model(run, models, error));
    if (settings->harden.level != GT_HARDEN_NONE) {
        GT_TRY(harden_soft_model(run, models, error));
    }
    if (models->is_result) {
        gt_policy_name(models->fitted.soft->policy, &run->job.policy_name);
        GT_TRY(note_useful_trend(run, models, error));
    }
    if (models->fold != GT_NO_FOLD && settings->dataset.folds) {
        GT_TRY(gt_out_of_fold_add(&run->out_of_fold,
                                  models->hard ? models->hard : models->fitted.soft,
                                  models->split.test, &models->arena, error));
    }
    if (models->fold != GT_NO_FOLD) {
        GT_TRY(gt_scorecard_add(&run->scorecard, models->name, &models->split, &models->fitted,
                                models->hard, error));
    }
    return GT_OK;
}

/* Holds out `fold`, or nobody if it is GT_NO_FOLD. */
static gt_status run_split(fit_run *run, int fold, bool is_result, gt_error *error) {
    const int stream = fold == GT_NO_FOLD ? STREAM_ALL_PATIENTS : STREAM_FIRST_FOLD + fold;
    split_models models = {
        .fold = fold,
        .name = fold == GT_NO_FOLD ? "all" : run->folds.names[fold],
        .is_result = is_result,
        .random = gt_random_branch(run->random, (uint64_t)stream),
    };
    const gt_status status = train_harden_and_score(run, &models, error);
    gt_model_free(models.hard);
    gt_fitted_free(&models.fitted);
    gt_arena_free(&models.arena);
    return status;
}

static gt_status write_folds(fit_run *run, gt_error *error) {
    gt_text csv = {0};
    gt_folds_to_csv(&run->folds, &run->visits, &csv);
    const gt_status status = gt_run_write(&run->job.run, "folds.csv", &csv, error);
    gt_text_free(&csv);
    return status;
}

static gt_status write_out_of_fold(fit_run *run, gt_error *error) {
    gt_text csv = {0};
    gt_out_of_fold_to_csv(&run->out_of_fold, &csv);
    const gt_status status = gt_run_write(&run->job.run, "predictions.csv", &csv, error);
    gt_text_free(&csv);
    return status;
}

static gt_status write_result(fit_run *run, const char *path, gt_error *error) {
    const gt_visits *visits = &run->visits;
    json_t *scores =
        gt_scorecard_to_json(&run->scorecard, gt_random_branch(run->random, STREAM_BOOTSTRAP));
    json_t *actions = gt_json_texts(visits->spaces.action_names, visits->spaces.action_count);
    json_t *table = json_pack("{so si si so}", "table", gt_json_text(path), "patients",
                              visits->patient_count, "visits", visits->count, "actions", actions);
    gt_text_add_bytes(&run->job.notes, visits->notes.data, visits->notes.length);
    gt_fit_note_baselines(scores, &run->job.notes);
    return gt_job_report(&run->job, gt_json_merge(scores, table), 0, error);
}

static gt_status fit(fit_run *run, const char *path, gt_error *error) {
    gt_job *job = &run->job;
    const gt_settings *settings = &job->settings;
    run->random = (gt_random){(uint64_t)settings->seed};
    GT_TRY(gt_fit_read_table(job, path, &run->visits, &run->init, error));
    GT_TRY(gt_folds_make(&run->folds, &run->visits, &settings->dataset, &settings->table,
                         gt_random_branch(run->random, STREAM_SHUFFLE), error));
    GT_TRY(gt_job_begin(job, error));
    run->scorecard = (gt_scorecard){
        .visits = &run->visits,
        .monitor = &job->monitor,
        .fold_count = run->folds.count,
    };
    run->out_of_fold = (gt_out_of_fold){.visits = &run->visits, .folds = &run->folds};
    gt_text_add(&run->log, GT_FIT_LOG_COLUMNS);

    /* With a single test set, the result is the very model that was scored. After cross-validation,
     * or with nobody held out, it is fitted to every patient. */
    const bool has_single_test_set = run->folds.count == 1;
    for (int fold = 0; fold < run->folds.count; fold++) {
        GT_TRY(run_split(run, fold, has_single_test_set, error));
    }
    if (!has_single_test_set) {
        GT_TRY(run_split(run, GT_NO_FOLD, true, error));
    }
    GT_TRY(write_folds(run, error));
    if (settings->dataset.folds) {
        GT_TRY(write_out_of_fold(run, error));
    }
    return write_result(run, path, error);
}

/* Saves the best model so far, and adds to the message what that is. */
static void save_after_interrupt(fit_run *run, gt_error *error) {
    gt_job *job = &run->job;
    const char *folder = job->run.folder;
    const bool had_model =
        job->run.resuming && gt_path_exists(gt_path_join(folder, "model.json").text);
    /* A resumed run that has only read its journal is behind the model in its folder. */
    const bool saves_fallback = !job->model && run->fallback && (run->has_trained || !had_model);
    gt_error save_error;
    if (saves_fallback && gt_job_keep(job, run->fallback, &save_error) != GT_OK) {
        gt_error_set(error, "interrupted\nSaving failed too: %s", save_error.message);
        return;
    }
    if (!folder) {
        return;
    }
    if (!job->model && !had_model) {
        gt_error_set(error, "interrupted before any model was trained; go on with --resume");
    } else if (saves_fallback && run->fallback_fold) {
        gt_error_set(error,
                     "interrupted\nThe best model so far is in %s. It is the soft model that was "
                     "fitted without fold %s. Go on with --resume.",
                     folder, run->fallback_fold);
    } else {
        gt_error_set(error, "interrupted\nThe best model so far is in %s. Go on with --resume.",
                     folder);
    }
}

/* `soft` is a model to start from in place of --init, or NULL. */
static gt_status run_job(const char *path, const gt_model *soft, const gt_options *options,
                         gt_model **model, gt_result **result, gt_error *error) {
    fit_run run = {.job = {.subject = path, .source = soft}};
    gt_status status = GT_OK;
    if (soft) {
        status = gt_model_clone(soft, &run.job.initial_model, error);
    }
    if (status == GT_OK) {
        status = gt_job_open(&run.job, GT_FIT, options, NULL, error);
    }
    const bool is_finished = run.job.values != NULL; /* by an earlier run in the same folder */
    if (status == GT_OK && !is_finished) {
        status = fit(&run, path, error);
    }
    if (status == GT_INTERRUPTED) {
        save_after_interrupt(&run, error);
    }
    gt_model_free(run.fallback);
    gt_text summary = {0};
    gt_fit_summarize(run.job.values, &summary);
    gt_scorecard_free(&run.scorecard);
    gt_text_free(&run.log);
    gt_visits_free(&run.visits);
    return gt_job_close(&run.job, status, &summary, model, result, error);
}

gt_status gt_fit(const char *path, const gt_options *options, gt_model **model, gt_result **result,
                 gt_error *error) {
    if (gt_options_get(options, "folds")) {
        const char *const excluded[] = {"test-share"};
        GT_TRY(gt_options_forbid(options, excluded, GT_COUNT(excluded), "a run without --folds",
                                 error));
    }
    if (gt_options_get(options, "init")) {
        const char *const excluded[] = {"policy"};
        GT_TRY(gt_options_forbid(options, excluded, GT_COUNT(excluded), "a run without --init",
                                 error));
    }
    return run_job(path, NULL, options, model, result, error);
}

/* This is a fit that starts from the soft model, and makes no updates. */
gt_status gt_harden_on_table(const gt_model *soft, const gt_options *options, gt_model **model,
                             gt_result **result, gt_error *error) {
    const char *path = gt_options_get(options, "data");
    if (!path) {
        return GT_REFUSE(error, "a model of visits is hardened on a table; add --data");
    }
    if (soft->policy->kind->is_hard) {
        return GT_REFUSE(error, "these are rules already; refit them with `glasstree fit --init`");
    }
    const char *const task_options[] = {"policy",     "method",  "goal",  "max-numbers", "steps",
                                        "test-share", "teacher", "demos", "env"};
    GT_TRY(gt_options_forbid(options, task_options, GT_COUNT(task_options), "a policy for a task",
                             error));
    gt_options *fit_options = NULL;
    GT_TRY(gt_options_copy(options, GT_FIT, &fit_options, error));
    const gt_file_listener listener = gt_options_file_listener(options);
    gt_options_on_file(fit_options, listener.callback, listener.user);
    gt_status status = gt_options_set_defaults(
        fit_options, "updates=0 growth=off restarts=1 test-share=0 harden=axis", error);
    if (status == GT_OK) {
        status = run_job(path, soft, fit_options, model, result, error);
    }
    gt_options_free(fit_options);
    return status;
}
