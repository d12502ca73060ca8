/* A whole run of imitation, from its options to its report. */
#include <glasstree/train.h>

#include "harden/harden.h"
#include "harden/stable.h"
#include "policy/cascade/soften.h"
#include "train/cloning.h"

#include <string.h>

enum { STREAM_MATERIAL, STREAM_CLONING };

static gt_status check_settings(const gt_settings *settings, const gt_teacher *teacher,
                                gt_error *error) {
    if (settings->imitation.dagger > 0 && !teacher) {
        return GT_REFUSE(error, "--dagger needs a task and a --teacher to ask; leave it out");
    }
    if (settings->imitation.weighting == GT_WEIGHTING_VIPER &&
        (!teacher || teacher->def.scores == GT_NO_SCORES)) {
        return GT_REFUSE(error,
                         "--weighting viper needs a --teacher with Q-values or probabilities, "
                         "such as a soft model or an sb3 agent; leave it out");
    }
    return GT_OK;
}

static gt_status learn(gt_job *job, gt_dataset *material, gt_random random, json_t **values,
                       gt_error *error) {
    GT_TRY(job->softened ? gt_soften_calibrate(job->start, &material->subset, error) : GT_OK);
    GT_TRY(gt_clone_behaviour(job, material, gt_random_branch(random, STREAM_CLONING), error));
    return job->settings.harden.level == GT_HARDEN_NONE
               ? GT_OK
               : gt_harden_job(job, material, values, error);
}

static gt_status run(gt_job *job, gt_dataset *material, json_t **values, gt_error *error) {
    const gt_settings *settings = &job->settings;
    const gt_spaces *spaces = job->env ? &job->env->spaces : NULL;
    GT_TRY(check_settings(settings, material->teacher, error));
    if (settings->table.demos) {
        spaces = spaces ? spaces : job->start ? &job->start->spaces : NULL;
        GT_TRY(gt_demos_read(&material->demos, spaces, &settings->table, &job->monitor,
                             &material->notes, error));
        spaces = &material->demos.spaces;
        job->input_order = material->demos.table_order;
    }
    GT_TRY(gt_job_build(job, spaces, error));
    GT_TRY(gt_job_begin(job, error));

    gt_random random = {(uint64_t)settings->seed};
    GT_TRY(gt_dataset_gather(material, &settings->dataset, settings->steps,
                             settings->imitation.demo_episodes,
                             gt_random_branch(random, STREAM_MATERIAL), &job->monitor, error));
    GT_TRY(settings->harden.stable ? gt_harden_stable(job, material, error)
                                   : learn(job, material, random, values, error));

    json_t *accuracy = NULL;
    GT_TRY(gt_dataset_test(material, job->model, &accuracy, error));
    *values = *values ? gt_json_merge(*values, accuracy) : accuracy;
    return gt_dataset_report(material, job, values, error);
}

gt_status gt_distill(gt_env *env, gt_teacher *teacher, const gt_options *options, gt_model **model,
                     gt_result **result, gt_error *error) {
    if (!gt_options_get(options, "demos") && !(env && teacher)) {
        return GT_REFUSE(error, "distill needs a task with --teacher, or a table as --demos");
    }
    GT_TRY(gt_dataset_check(env, teacher, options, error));
    const char *const soft[] = {"policy", "init",          "harden",      "goal",         "method",
                                "dagger", "preset",        "mode",        "weighting",    "labels",
                                "l1",     "split-penalty", "temperature", "learning-rate"};
    const char *stable = gt_options_get(options, "stable");
    for (int i = 0; stable && strcmp(stable, "on") == 0 && i < GT_COUNT(soft); i++) {
        const char *given = gt_options_get(options, soft[i]);
        if (given && strcmp(given, "axis") != 0) {
            return GT_REFUSE(
                error,
                "--stable makes no soft tree, so --%s has no effect; leave one of the two out",
                soft[i]);
        }
    }
    gt_job job = {0};
    gt_dataset material = {.env = env, .teacher = teacher};
    json_t *values = NULL;
    gt_status status = gt_job_open(&job, GT_DISTILL, options, env, error);
    if (status == GT_OK && !job.values) {
        status = run(&job, &material, &values, error);
        if (status != GT_OK && job.model && job.run.folder && error) {
            gt_error_set(error, "%s\nThe best model so far is in %s, and --resume runs it again.",
                         error->message, job.run.folder);
        }
    }
    json_decref(values);

    gt_text summary = {0};
    gt_harden_describe(job.values, &summary);
    gt_dataset_describe(job.values, &summary);
    status = gt_job_close(&job, status, &summary, model, result, error);
    gt_dataset_free(&material);
    return status;
}
