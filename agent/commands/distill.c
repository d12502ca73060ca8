/* The command `distill`: imitation from its options, through hardening, to its report. */
#include <glasstree/train.h>

#include "commands/imitation_report.h"
#include "harden/harden.h"
#include "policy/cascade/soften.h"
#include "train/cloning.h"
#include "train/held_out.h"

enum { STREAM_DATASET, STREAM_CLONING };

static gt_status check_settings(const gt_imitation_settings *settings, const gt_teacher *teacher,
                                gt_error *error) {
    if (settings->dagger > 0 && !teacher) {
        return GT_REFUSE(error, "--dagger needs a task and a --teacher to ask; leave it out");
    }
    const bool has_scores = teacher && teacher->def.scores != GT_NO_SCORES;
    if (settings->weighting == GT_WEIGHTING_VIPER && !has_scores) {
        return GT_REFUSE(error,
                         "--weighting viper needs a --teacher with Q-values or probabilities, "
                         "such as a soft model or an sb3 agent; leave it out");
    }
    return GT_OK;
}

/* The table must fit the task, or else the model of --init. With neither, it defines the spaces. */
static gt_status read_demos(gt_job *job, gt_dataset *dataset, gt_error *error) {
    const gt_spaces *expected = NULL;
    if (job->env) {
        expected = &job->env->spaces;
    } else if (job->initial_model) {
        expected = &job->initial_model->spaces;
    }
    GT_TRY(gt_demos_read(&dataset->demos, expected, &job->settings.table, &job->monitor,
                         &dataset->notes, error));
    job->input_order = dataset->demos.table_order;
    return GT_OK;
}

/* Trains a soft model, and makes rules of it unless --harden is none. */
static gt_status clone_and_harden(gt_job *job, gt_dataset *dataset, gt_random random,
                                  json_t **values, gt_error *error) {
    const gt_settings *settings = &job->settings;
    if (job->init_rules) {
        GT_TRY(gt_soften_calibrate(job->initial_model, &dataset->subset, error));
    }
    const gt_cloning_plan plan = {
        .settings = &settings->imitation,
        .policy = &settings->policy,
        .dataset = &settings->dataset,
        .threads = settings->threads,
    };
    GT_TRY(gt_clone_behaviour(&plan, job, dataset, random, error));
    if (settings->harden.level != GT_HARDEN_NONE) {
        GT_TRY(gt_harden_job(job, dataset, values, error));
    }
    return GT_OK;
}

/* `values` gathers keys of the result, and is the caller's to free. */
static gt_status run_command(gt_job *job, gt_dataset *dataset, json_t **values, gt_error *error) {
    const gt_settings *settings = &job->settings;
    GT_TRY(check_settings(&settings->imitation, dataset->teacher, error));
    if (settings->table.demos) {
        GT_TRY(read_demos(job, dataset, error));
        GT_TRY(gt_job_build(job, &dataset->demos.spaces, error));
    } else {
        GT_TRY(gt_job_build(job, &job->env->spaces, error));
    }
    GT_TRY(gt_job_widen_dataset(job, dataset, error));
    GT_TRY(gt_job_begin(job, error));

    const gt_random random = {(uint64_t)settings->seed};
    GT_TRY(gt_dataset_gather(dataset, &settings->dataset, settings->steps,
                             settings->imitation.demo_episodes,
                             gt_random_branch(random, STREAM_DATASET), &job->monitor, error));
    GT_TRY(clone_and_harden(job, dataset, gt_random_branch(random, STREAM_CLONING), values, error));

    json_t *accuracy = NULL;
    GT_TRY(gt_job_narrow(job, error));
    GT_TRY(gt_held_out_to_json(job->model, &dataset->parts[GT_TEST], &accuracy, error));
    if (*values) {
        *values = gt_json_merge(*values, accuracy);
    } else {
        *values = accuracy;
    }
    return gt_imitation_report(job, dataset, *values, error);
}

gt_status gt_distill(gt_env *env, gt_teacher *teacher, const gt_options *options, gt_model **model,
                     gt_result **result, gt_error *error) {
    if (!gt_options_get(options, "demos") && !(env && teacher)) {
        return GT_REFUSE(error, "distill needs a task with --teacher, or a table as --demos");
    }
    GT_TRY(gt_dataset_check(env, teacher, options, error));

    env = gt_env_for_learning(env);
    gt_job job = {0};
    gt_dataset dataset = {.env = env, .teacher = teacher};
    gt_status status = gt_job_open(&job, GT_DISTILL, options, env, error);
    if (status == GT_OK && !gt_job_is_finished(&job)) {
        json_t *values = NULL;
        status = run_command(&job, &dataset, &values, error);
        json_decref(values);
        if (status != GT_OK && job.model && job.run.folder && error) {
            gt_error_set(error, "%s\nThe best model so far is in %s, and --resume runs it again.",
                         error->message, job.run.folder);
        }
    }

    gt_text summary = {0};
    gt_harden_describe(job.values, &summary);
    gt_imitation_describe(job.values, &summary);
    /* The job's input order lies in the dataset, so the job is closed first. */
    status = gt_job_close(&job, status, &summary, model, result, error);
    gt_dataset_free(&dataset);
    return status;
}
