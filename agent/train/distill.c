/* A whole run of imitation, from its options to its report. */
#include <glasstree/train.h>

#include "base/result.h"
#include "train/cloning.h"

enum { STREAM_MATERIAL, STREAM_CLONING };

static gt_status check_sources(const gt_env *env, const gt_teacher *teacher,
                               const gt_options *options, gt_error *error) {
    const char *demos = gt_options_get(options, "demos");
    if (demos && teacher) {
        return GT_REFUSE(error, "--demos and --teacher are two things to imitate; leave one out");
    }
    if (!demos && !(env && teacher)) {
        return GT_REFUSE(error, "distill needs a task with --teacher, or a table as --demos");
    }
    const char *const live[] = {"steps", "demo-episodes", "vecnormalize"};
    const char *const played[] = {"episodes", "backend", "connect"};
    const char *const tabular[] = {"id", "action", "features", "ignore", "decimal"};
    GT_TRY(teacher ? gt_options_forbid(options, tabular, GT_COUNT(tabular), "a table as --demos", error)
                   : gt_options_forbid(options, live, GT_COUNT(live), "a task and a --teacher", error));
    return env ? GT_OK : gt_options_forbid(options, played, GT_COUNT(played), "a task as ENV", error);
}

static gt_status check_settings(const gt_settings *settings, const gt_teacher *teacher,
                                gt_error *error) {
    if (settings->dagger > 0 && !teacher) {
        return GT_REFUSE(error, "--dagger needs a task and a --teacher to ask; leave it out");
    }
    if (settings->weighting == GT_WEIGHTING_VIPER && (!teacher || teacher->def.scores == GT_NO_SCORES)) {
        return GT_REFUSE(error, "--weighting viper needs a --teacher with Q-values or probabilities, "
                                "such as a soft model or an sb3 agent; leave it out");
    }
    return GT_OK;
}

/* The student and the teacher play the same episodes. */
static gt_status play_both(gt_learning *job, gt_material *material, json_t **values,
                           gt_error *error) {
    const gt_settings *settings = &job->settings;
    gt_score student = {.least = NAN, .greatest = NAN};
    gt_score teacher = student;
    if (material->env) {
        GT_TRY(gt_score_model(job->model, material->env, settings, &job->monitor, &student, error));
    }
    if (material->teacher) {
        gt_demonstration show = {material->env, material->teacher, NULL, &job->monitor};
        gt_monitor_begin(&job->monitor, "scoring the teacher", "episodes", 0, settings->episodes);
        GT_TRY(gt_demonstrate(&show, settings->seed, settings->episodes, NULL, &teacher, error));
    }
    const char *name = material->teacher ? material->teacher->def.name : settings->demos;
    *values = gt_json_merge(
        gt_score_to_json(&student, material->env),
        json_pack("{so so so sI si}", "teacher", gt_json_text(name), "teacher_return_mean",
                  gt_json_number(gt_moments_mean(&teacher.returns)), "teacher_return_std",
                  gt_json_number(gt_moments_spread(&teacher.returns)), "steps",
                  (json_int_t)(material->steps + student.steps + teacher.steps), "ppo_steps", 0));
    return GT_OK;
}

static gt_status run(gt_learning *job, gt_material *material, gt_error *error) {
    const gt_settings *settings = &job->settings;
    const gt_env *env = material->env;
    const gt_spaces *spaces = env ? &env->spaces : NULL;
    GT_TRY(check_settings(settings, material->teacher, error));
    if (settings->demos) {
        spaces = spaces ? spaces : job->start ? &job->start->spaces : NULL;
        GT_TRY(gt_demos_read(&material->demos, spaces, settings, &job->monitor, &material->notes,
                             error));
        spaces = &material->demos.spaces;
        job->input_order = material->demos.table_order;
    }
    GT_TRY(gt_learning_build(job, spaces, error));
    GT_TRY(gt_learning_begin(job, error));

    gt_random random = {(uint64_t)settings->seed};
    GT_TRY(gt_material_gather(material, settings, settings->steps, settings->demo_episodes,
                              gt_random_branch(random, STREAM_MATERIAL), &job->monitor, error));
    GT_TRY(gt_clone_behaviour(job, material, gt_random_branch(random, STREAM_CLONING), error));

    json_t *returns = NULL;
    json_t *accuracy = NULL;
    GT_TRY(play_both(job, material, &returns, error));
    gt_status status = gt_material_test(material, job->model, &accuracy, error);
    json_t *values = gt_json_merge(gt_json_merge(returns, accuracy),
                                   json_pack("{so}", "notes", gt_json_lines(&material->notes)));
    return status == GT_OK ? gt_learning_report(job, values, 0, error) : status;
}

gt_status gt_distill(gt_env *env, gt_teacher *teacher, const gt_options *options, gt_model **model,
                     gt_result **result, gt_error *error) {
    GT_TRY(check_sources(env, teacher, options, error));
    gt_learning job = {0};
    gt_material material = {.env = env, .teacher = teacher};
    gt_status status = gt_learning_open(&job, GT_DISTILL, options, env, error);
    if (status == GT_OK && !job.values) {
        status = run(&job, &material, error);
        if (status != GT_OK && job.model && job.run.folder && error) {
            gt_error_set(error, "%s\nThe best model so far is in %s, and --resume runs it again.",
                         error->message, job.run.folder);
        }
    }

    gt_text summary = {0};
    gt_material_describe(job.values, &summary);
    gt_score_describe(job.values, &summary);
    if (teacher) {
        gt_text_add(&summary, "Return %.5g +- %.3g for the teacher, %s, on the same episodes\n",
                    gt_json_get_number(job.values, "teacher_return_mean"),
                    gt_json_get_number(job.values, "teacher_return_std"), teacher->def.name);
    }
    gt_result_add_notes(&summary, job.values);
    status = gt_learning_close(&job, status, &summary, model, result, error);
    gt_material_free(&material);
    return status;
}
