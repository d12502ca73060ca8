/* A whole run of hardening, for a model that exists. */
#include <glasstree/train.h>

#include "base/result.h"
#include "commands/fit.h"
#include "harden/harden.h"

static gt_status run(gt_job *job, const gt_model *model, gt_dataset *material, json_t **values,
                     gt_error *error) {
    const gt_settings *settings = &job->settings;
    if (settings->harden.level == GT_HARDEN_NONE) {
        return GT_REFUSE(error, "--harden none leaves nothing to do; choose another level");
    }
    GT_TRY(gt_model_clone(model, &job->model, error));
    if (job->env) {
        job->model->env = gt_arena_copy(&job->model->arena, job->env->def.id);
        GT_TRY(gt_model_adapt(job->model, "the model", &job->env->spaces, job->env->def.id, error));
    }
    if (settings->table.demos) {
        GT_TRY(gt_demos_read(&material->demos, &job->model->spaces, &settings->table, &job->monitor,
                             &material->notes, error));
    }
    GT_TRY(gt_job_begin(job, error));
    /* With a teacher or a table, the model only lends its shape and its start. */
    GT_TRY(settings->table.demos || material->teacher
               ? gt_harden_from_teacher(job, material, settings->steps, values, error)
               : gt_harden_from_self(job, settings->steps, values, &material->steps, error));
    return gt_dataset_report(material, job, values, error);
}

gt_status gt_harden(const gt_model *soft, gt_env *env, gt_teacher *teacher,
                    const gt_options *options, gt_model **model, gt_result **result,
                    gt_error *error) {
    if (soft->schema) {
        return gt_harden_on_table(soft, options, model, result, error);
    }
    const char *const clinical[] = {"data", "dates"};
    GT_TRY(
        gt_options_forbid(options, clinical, GT_COUNT(clinical), "a model that fit made", error));
    if (!env && !gt_options_get(options, "demos")) {
        return GT_REFUSE(error, "harden needs states to learn from; add --env or --demos");
    }
    GT_TRY(gt_dataset_check(env, teacher, options, error));
    gt_job job = {.source = soft};
    gt_dataset material = {.env = env, .teacher = teacher};
    json_t *values = NULL;
    gt_status status = gt_job_open(&job, GT_HARDEN, options, env, error);
    if (status == GT_OK && !job.values) {
        status = run(&job, soft, &material, &values, error);
    }
    json_decref(values);
    gt_dataset_free(&material);

    gt_text summary = {0};
    gt_harden_describe(job.values, &summary);
    gt_dataset_describe(job.values, &summary);
    return gt_job_close(&job, status, &summary, model, result, error);
}
