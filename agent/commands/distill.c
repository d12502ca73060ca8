/* The command `distill`: imitation from its options, through hardening, to its report. */
#include <glasstree/train.h>

#include "commands/imitation_report.h"
#include "commands/imitation_steps.h"
#include "commands/imitation_trials.h"
#include "harden/harden.h"
#include "train/imitation/held_out.h"
#include "train/journaled_play.h"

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

/* The table must fit the task, or else the narrow model of --init. With neither, it defines the
 * spaces. */
static gt_status read_demos(gt_job *job, const gt_model *init, gt_dataset *dataset,
                            gt_error *error) {
    const gt_spaces *expected = NULL;
    if (job->task) {
        expected = &job->task->spaces;
    } else if (job->settings.policy.init) {
        expected = &init->spaces;
    }
    return gt_imitation_read_demos(job, expected, dataset, error);
}

/* The rules need samples with remembered features, so the dataset is gathered again. */
static gt_status prepare_recurrent(gt_job *job, const gt_teacher *teacher, gt_dataset *dataset,
                                   gt_error *error) {
    job->trial_steps += dataset->steps;
    job->input_order = NULL;
    gt_dataset_free(dataset);
    *dataset = (gt_dataset){.teacher = teacher};
    GT_TRY(gt_job_narrow(job, error));
    GT_TRY(read_demos(job, job->model, dataset, error));
    GT_TRY(gt_prepare_recurrent_hardening(job, teacher, &dataset->demos, error));
    GT_TRY(gt_job_widen_dataset(job, dataset, error));
    return gt_imitation_gather(job, dataset, error);
}

/* `values` gathers keys of the result, and is the caller's to free. */
static gt_status run_command(gt_job *job, gt_dataset *dataset, json_t **values, gt_error *error) {
    const gt_settings *settings = &job->settings;
    const gt_teacher *teacher = dataset->teacher;
    GT_TRY(check_settings(&settings->imitation, teacher, error));
    GT_TRY(read_demos(job, job->initial_model, dataset, error));
    bool needs_memory = false;
    GT_TRY(gt_job_needs_memory(job, gt_imitation_spaces(job, dataset), &needs_memory, error));
    if (needs_memory) {
        GT_TRY(gt_choose_memory_by_imitation(job, teacher, &dataset->demos, &job->inputs.memory,
                                             error));
    }
    GT_TRY(gt_imitation_build(job, dataset, error));
    GT_TRY(gt_job_begin(job, error));
    GT_TRY(gt_imitate(job, dataset, error));
    if (settings->harden.level != GT_HARDEN_NONE) {
        if (job->model->policy->memory > 0) {
            GT_TRY(prepare_recurrent(job, teacher, dataset, error));
        }
        GT_TRY(gt_harden_job(job, dataset, values, error));
    }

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
    gt_journaled_teacher journaled;
    gt_status status = gt_job_open(&job, GT_DISTILL, options, env, error);
    gt_dataset dataset = {.env = env,
                          .teacher = gt_teacher_with_journal(teacher, env, &job.run, &journaled)};
    if (status == GT_OK && !gt_job_is_finished(&job)) {
        job.run.teacher_sources = teacher ? teacher->def.sources : NULL;
        json_t *values = NULL;
        status = run_command(&job, &dataset, &values, error);
        json_decref(values);
        if (status != GT_OK && job.model && job.run.folder && error) {
            gt_error_set(error,
                         "%s\nThe best model so far is in %s, and --resume goes on from there.",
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
