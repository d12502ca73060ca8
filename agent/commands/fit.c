/* A whole run of fit: from a table of visits to rules and their scores. */
#include "commands/fit.h"

#include "base/result.h"
#include "clinical/harden_visits.h"
#include "clinical/inputs.h"
#include "clinical/scorecard.h"
#include "export/diagram.h"
#include "policy/rules_policy.h"
#include "policy/spec.h"
#include "rules/header.h"
#include "rules/rules.h"
#include "table/numbers.h"
#include "train/job.h"
#include "train/recurrent_growth.h"

#include <string.h>

enum { STREAM_FOLDS, STREAM_INTERVALS, STREAM_SPLITS };
enum { STREAM_LEARNING, STREAM_HARDENING };

typedef struct {
    gt_job job;
    gt_visits visits;
    gt_model start; /* that of --init, with a schema */
    gt_folds folds;
    gt_scorecard scores;
    gt_text log;
    gt_random random;
} fit_run;

/* One split's models. */
typedef struct {
    gt_arena arena;
    gt_split split;
    gt_fitted fitted;
    gt_model *hard;
} outcome;

static gt_status read_table(fit_run *run, const char *path, gt_error *error) {
    gt_job *job = &run->job;
    const gt_model *init = job->start;
    if (init && init->policy->kind != &gt_rules_class) {
        GT_TRY(init->schema ? GT_OK
                            : GT_REFUSE(error, "--init holds a policy for a task; name a "
                                               "guideline, or a soft model that fit made"));
        if (!gt_options_get(job->options, "test-share") && !job->settings.dataset.folds) {
            GT_TRY(gt_options_set(job->options, "test-share", "0", error));
            job->settings.dataset.test_share = 0;
        }
        return gt_visits_for(&run->visits, path, init, &run->start, true, &job->settings.table,
                             &job->monitor, error);
    }
    if (init) {
        run->start = *init;
    }
    if (init && !init->schema) {
        run->start.schema = GT_NEW(&job->start->arena, gt_schema, 1);
        GT_TRY(gt_arena_check(&job->start->arena, error));
        GT_TRY(gt_header_schema("", gt_as_rules(init->policy), &job->start->arena,
                                run->start.schema, error));
    }
    const bool has_actions = init && (init->spaces.named_actions || init->spaces.continuous);
    GT_TRY(gt_visits_survey(&run->visits, path, run->start.schema,
                            has_actions ? &init->spaces : NULL, &job->settings.table, &job->monitor,
                            error));
    double number = 0;
    const char *first = run->visits.spaces.action_names[0];
    if (!has_actions && !job->settings.table.actions && !run->visits.spaces.continuous &&
        !gt_parse_number(first, &number) && !gt_read_truth(first, &number)) {
        GT_TRY(init ? GT_REFUSE(error,
                                "%s numbers its actions, but the table names them; list them in "
                                "order on a \"# actions:\" line",
                                job->settings.policy.init)
                    : GT_OK);
        gt_text_add(
            &run->visits.notes,
            "%s: took the commonest action, \"%s\", for doing nothing; --actions sets the order\n",
            path, first);
    }
    if (init && !has_actions) {
        GT_TRY(gt_error_at(
            init->policy->kind->bind_actions(init->policy, &run->visits.spaces, path, error),
            job->settings.policy.init, error));
    }
    return gt_inputs_check(&run->visits, error);
}

static void note_limits(gt_visits *visits) {
    const gt_spaces *spaces = &visits->spaces;
    int counts[1 + GT_MAX_ACTIONS] = {0};
    for (int index = 0; index < visits->count; index++) {
        const double action = visits->visits[index].cells[0];
        counts[isnan(action) ? 0 : spaces->continuous ? 1 : 1 + (int)action]++;
    }
    for (int patient = 0, noted = 0; patient < visits->patient_count && !noted; patient++) {
        noted = gt_visit_count(visits, patient) > GT_LONGEST_PIECE;
        if (noted) {
            gt_text_add(&visits->notes,
                        "%s: the soft model learns long trajectories in pieces of %d visits, each "
                        "from an empty history\n",
                        visits->path, GT_LONGEST_PIECE);
        }
    }
    if (counts[0] > 0) {
        gt_text_add(&visits->notes,
                    "%s: visits without an action inform the history, and are not scored: %d\n",
                    visits->path, counts[0]);
    }
    for (int k = 0; !spaces->continuous && k < spaces->action_count; k++) {
        if (counts[1 + k] < 20) {
            gt_text_add(&visits->notes,
                        "%s: the action \"%s\" is rare, at %d of the visits, so little can be "
                        "learnt of it\n",
                        visits->path, spaces->action_names[k], counts[1 + k]);
        }
    }
}

static bool reads_previous_action(const gt_schema *schema) {
    bool found = false;
    for (int i = 0; i < schema->input_count; i++) {
        found |= schema->inputs[i].kind == GT_INPUT_VALUE &&
                 schema->inputs[i].column == GT_ACTION_COLUMN;
    }
    return found;
}

/* These are no errors, since users add --init to the line that made the model. */
static void note_settled(fit_run *run, const gt_options *given) {
    const gt_model *start = run->job.start;
    const bool has_actions = start->spaces.named_actions || start->spaces.continuous;
    const bool is_soft = start->policy->kind != &gt_rules_class;
    const struct {
        const char *name;
        bool settled;
    } options[] = {
        {"actions", has_actions},
        {"action-type", has_actions},
        {"features", is_soft},
        {"ignore", is_soft},
        {"categories", is_soft},
        {"sums", is_soft},
        {"units", is_soft},
        {"recurrence", is_soft},
        {"gates", is_soft},
        {"history", is_soft},
        {"previous-action", is_soft && reads_previous_action(start->schema) !=
                                           run->job.settings.table.previous_action},
    };
    for (int i = 0; i < GT_COUNT(options); i++) {
        if (options[i].settled && gt_options_get(given, options[i].name)) {
            gt_text_add(&run->visits.notes,
                        "--%s has no effect, since the model to go on from has settled it\n",
                        options[i].name);
        }
    }
}

static gt_status draw(fit_run *run, gt_error *error) {
    gt_diagram diagram = {0};
    gt_text text = {0};
    gt_status status = gt_diagram_build(&diagram, run->job.model, GT_MODE_OWN,
                                        (gt_traffic){.visits = &run->visits}, error);
    if (status == GT_OK) {
        gt_diagram_to_svg(&diagram, &text);
        status = gt_run_write(&run->job.run, "rules.svg", &text, error);
    }
    gt_text_free(&text);
    gt_arena_free(&diagram.arena);
    return status;
}

/* `fold` is held out, or none if it is -1. The models are the run's result if `kept`. */
static gt_status fit_fold(fit_run *run, int fold, bool kept, outcome *own, gt_error *error) {
    gt_job *job = &run->job;
    const gt_settings *settings = &job->settings;
    const gt_fit_plan plan = {.table = &settings->table,
                              .policy = &settings->policy,
                              .fit = &settings->fit,
                              .mode = (gt_mode)settings->inference.mode,
                              .threads = settings->threads,
                              .visits = &run->visits,
                              .init = job->start ? &run->start : NULL,
                              .kernel = job->kernel,
                              .monitor = &job->monitor,
                              .log = &run->log};
    const gt_random random = gt_random_branch(run->random, STREAM_SPLITS + 1 + (uint64_t)fold);
    const char *name = fold >= 0 ? run->folds.names[fold] : "all";
    GT_TRY(gt_folds_split(&run->folds, &run->visits, fold, settings->dataset.validation_share,
                          &own->arena, &own->split, error));
    GT_TRY(gt_fit_split(&plan, &own->split, name, settings->fit.baselines && fold >= 0,
                        gt_random_branch(random, STREAM_LEARNING), &own->fitted, error));
    GT_TRY(gt_run_write(&job->run, "progress.csv", &run->log, error));
    GT_TRY(kept ? gt_job_keep(job, own->fitted.soft, error) : GT_OK);
    if (settings->harden.level != GT_HARDEN_NONE) {
        GT_TRY(kept ? gt_job_save(job, "soft.json", own->fitted.soft, error) : GT_OK);
        GT_TRY(gt_harden_to_machine(own->fitted.soft, &run->visits, own->split.seen, settings,
                                    gt_random_branch(random, STREAM_HARDENING), &job->monitor,
                                    &own->hard, error));
        GT_TRY(kept ? gt_job_keep(job, own->hard, error) : GT_OK);
        GT_TRY(kept ? draw(run, error) : GT_OK);
    }
    if (kept) {
        gt_policy_name(own->fitted.soft->policy, &job->policy_name);
    }
    return fold >= 0
               ? gt_scorecard_add(&run->scores, name, &own->split, &own->fitted, own->hard, error)
               : GT_OK;
}

static gt_status write_folds(fit_run *run, gt_error *error) {
    gt_text text = {0};
    gt_folds_to_csv(&run->folds, &run->visits, &text);
    const gt_status status = gt_run_write(&run->job.run, "folds.csv", &text, error);
    gt_text_free(&text);
    return status;
}

static gt_status fit(fit_run *run, const char *path, const gt_options *given, gt_error *error) {
    gt_job *job = &run->job;
    gt_visits *visits = &run->visits;
    run->random = (gt_random){(uint64_t)job->settings.seed};
    GT_TRY(read_table(run, path, error));
    note_limits(visits);
    if (job->start) {
        note_settled(run, given);
    }
    if (job->start && job->start->policy->kind != &gt_rules_class &&
        (job->settings.dataset.test_share > 0 || job->settings.dataset.folds)) {
        gt_text_add(&visits->notes, "warning: the scores are honest only if the model of --init "
                                    "never learnt from these patients\n");
    }
    GT_TRY(gt_folds_make(&run->folds, visits, &job->settings.dataset, &job->settings.table,
                         gt_random_branch(run->random, STREAM_FOLDS), error));
    GT_TRY(gt_job_begin(job, error));
    run->scores = (gt_scorecard){visits, &job->monitor, .room = run->folds.count};
    gt_text_add(&run->log, GT_FIT_LOG_COLUMNS);
    /* After cross-validation, the result learns from every patient. */
    const int last = run->folds.count == 1 ? 0 : run->folds.count;
    for (int index = 0; index <= last; index++) {
        outcome own = {0};
        const gt_status status =
            fit_fold(run, index < run->folds.count ? index : -1, index == last, &own, error);
        gt_model_free(own.hard);
        gt_fitted_free(&own.fitted);
        gt_arena_free(&own.arena);
        GT_TRY(status);
    }
    GT_TRY(write_folds(run, error));
    json_t *table =
        json_pack("{so si si so so}", "table", gt_json_text(path), "patients",
                  visits->patient_count, "visits", visits->count, "actions",
                  gt_json_texts(visits->spaces.action_names, visits->spaces.action_count), "notes",
                  gt_json_lines(&visits->notes));
    return gt_job_report(
        job,
        gt_json_merge(
            gt_scorecard_to_json(&run->scores, gt_random_branch(run->random, STREAM_INTERVALS)),
            table),
        0, error);
}

static void describe(const gt_job *job, gt_text *text) {
    const json_t *folds = json_object_get(job->values, "folds");
    const double patients = gt_json_get_number(job->values, "patients");
    if (json_array_size(folds) == 0) {
        gt_text_add(
            text,
            "It learnt from all %.0f patients. Score it on others with `glasstree eval --data`\n",
            patients);
    } else if (json_array_size(folds) == 1) {
        gt_text_add(text, "On %.0f held-out patients of %.0f, with 95%% intervals:\n",
                    gt_json_get_number(json_array_get(folds, 0), "patients"), patients);
    } else {
        gt_text_add(text,
                    "It learnt from all %.0f patients. The mean of %zu folds, each with its own "
                    "fit, and 95%% intervals:\n",
                    patients, json_array_size(folds));
    }
    if (json_array_size(folds) > 0) {
        gt_scores_describe(job->values,
                           json_object_get(job->values, "soft") ? "Rules" : "Soft model", text);
    }
    for (size_t i = 0; i < json_array_size(folds); i++) {
        const json_t *fold = json_array_get(folds, i);
        if (isnan(gt_json_get_number(fold, "auroc")) && isnan(gt_json_get_number(fold, "rmse"))) {
            gt_text_add(
                text,
                "Note: fold %s holds one action only, so it is not in the AUROC or the AUPRC\n",
                gt_json_get_text(fold, "fold"));
        }
    }
    gt_result_add_notes(text, job->values);
}

static gt_status run_fit(const char *path, const gt_model *soft, const gt_options *options,
                         gt_model **model, gt_result **result, gt_error *error) {
    fit_run run = {.job.subject = path, .job.source = soft};
    gt_status status = soft ? gt_model_clone(soft, &run.job.start, error) : GT_OK;
    status = status == GT_OK ? gt_job_open(&run.job, GT_FIT, options, NULL, error) : status;
    status = status == GT_OK && !run.job.values ? fit(&run, path, options, error) : status;
    gt_text summary = {0};
    describe(&run.job, &summary);
    gt_scorecard_free(&run.scores);
    gt_text_free(&run.log);
    gt_visits_free(&run.visits);
    return gt_job_close(&run.job, status, &summary, model, result, error);
}

gt_status gt_fit(const char *path, const gt_options *options, gt_model **model, gt_result **result,
                 gt_error *error) {
    const char *const share[] = {"test-share"};
    const char *const shape[] = {"policy"};
    GT_TRY(gt_options_get(options, "folds")
               ? gt_options_forbid(options, share, 1, "a run without --folds", error)
               : GT_OK);
    GT_TRY(gt_options_get(options, "init")
               ? gt_options_forbid(options, shape, 1, "a run without --init", error)
               : GT_OK);
    return run_fit(path, NULL, options, model, result, error);
}

gt_status gt_harden_on_table(const gt_model *soft, const gt_options *options, gt_model **model,
                             gt_result **result, gt_error *error) {
    const char *path = gt_options_get(options, "data");
    if (!path || soft->policy->kind == &gt_rules_class) {
        return GT_REFUSE(error,
                         path ? "these are rules already; refit them with `glasstree fit --init`"
                              : "a model of visits is hardened on a table; add --data");
    }
    const char *const foreign[] = {"policy",     "method",  "goal",  "max-numbers", "steps",
                                   "test-share", "teacher", "demos", "env"};
    GT_TRY(gt_options_forbid(options, foreign, GT_COUNT(foreign), "a policy for a task", error));
    gt_options *own = NULL;
    GT_TRY(gt_options_copy(options, GT_FIT, &own, error));
    gt_status status =
        gt_options_suggest(own, "updates=0 growth=off restarts=1 test-share=0 harden=axis", error);
    status = status == GT_OK ? run_fit(path, soft, own, model, result, error) : status;
    gt_options_free(own);
    return status;
}
