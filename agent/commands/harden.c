/* The command `harden`: rules from a model that exists, from its options to its report. */
#include <glasstree/train.h>

#include "commands/fit.h"
#include "commands/imitation_report.h"
#include "commands/imitation_trials.h"
#include "harden/harden.h"
#include "train/journaled_play.h"

static gt_status check_options(const gt_env *env, const gt_teacher *teacher,
                               const gt_options *options, gt_error *error) {
    const char *const clinical[] = {"data", "dates"};
    GT_TRY(
        gt_options_forbid(options, clinical, GT_COUNT(clinical), "a model that fit made", error));
    if (!env && !gt_options_get(options, "demos")) {
        return GT_REFUSE(error, "harden needs states to learn from; add --env or --demos");
    }
    return gt_dataset_check(env, teacher, options, error);
}

/* `values` gathers keys of the result, and is the caller's to free. */
static gt_status run_command(gt_job *job, gt_dataset *dataset, json_t **values, gt_error *error) {
    const gt_settings *settings = &job->settings;
    if (settings->harden.level == GT_HARDEN_NONE) {
        return GT_REFUSE(error, "--harden none leaves nothing to do; choose another level");
    }
    GT_TRY(gt_model_clone(job->source, &job->model, error));
    if (job->env) {
        job->model->env = gt_arena_copy(&job->model->arena, job->env->def.id);
        GT_TRY(gt_model_adapt(job->model, "the model", &job->env->spaces, job->env->def.id, error));
        GT_TRY(gt_job_adopt_action_masks(job, job->model, error));
    }
    if (settings->table.demos) {
        GT_TRY(gt_demos_read(&dataset->demos, &job->model->spaces, &settings->table, &job->monitor,
                             &dataset->notes, error));
    }
    GT_TRY(gt_job_widen(job, &job->model, error));
    if (job->model->policy->memory > 0) {
        GT_TRY(gt_prepare_recurrent_hardening(job, dataset->teacher, &dataset->demos, error));
    }
    GT_TRY(gt_job_widen_dataset(job, dataset, error));
    GT_TRY(gt_job_begin(job, error));

    if (settings->table.demos || dataset->teacher) {
        /* The rules imitate those, and the model gives only the shape and the first parameters. */
        GT_TRY(gt_harden_from_teacher(job, dataset, settings->steps, values, error));
    } else {
        GT_TRY(gt_harden_from_self(job, settings->steps, values, &dataset->steps, error));
    }
    return gt_imitation_report(job, dataset, *values, error);
}

gt_status gt_harden(const gt_model *soft, gt_env *env, gt_teacher *teacher,
                    const gt_options *options, gt_model **model, gt_result **result,
                    gt_error *error) {
    if (soft->schema) {
        const char *const of_tasks[] = {"define"};
        GT_TRY(gt_options_forbid(options, of_tasks, GT_COUNT(of_tasks),
                                 "a model that train or distill made", error));
        return gt_harden_on_table(soft, options, model, result, error);
    }
    GT_TRY(check_options(env, teacher, options, error));

    env = gt_env_for_learning(env);
    gt_job job = {.source = soft};
    gt_status status = gt_job_open(&job, GT_HARDEN, options, env, error);
    if (status == GT_OK && !gt_job_is_finished(&job)) {
        gt_journaled_teacher journaled;
        gt_dataset dataset = {
            .env = env, .teacher = gt_teacher_with_journal(teacher, env, &job.run, &journaled)};
        job.run.teacher_sources = teacher ? teacher->def.sources : NULL;
        json_t *values = NULL;
        status = run_command(&job, &dataset, &values, error);
        json_decref(values);
        gt_dataset_free(&dataset);
    }

    gt_text summary = {0};
    gt_harden_describe(job.values, &summary);
    gt_imitation_describe(job.values, &summary);
    return gt_job_close(&job, status, &summary, model, result, error);
}
