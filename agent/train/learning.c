#include "train/learning.h"

#include "base/result.h"
#include "base/threads.h"
#include "policy/cascade.h"
#include "policy/spec.h"
#include "train/defaults.h"

#include <string.h>

/* The given policy decides the option policy, and the temperature unless the user does. */
static gt_status adopt_shape(gt_learning *job, const gt_policy *policy, gt_error *error) {
    const char *wanted = gt_options_get(job->options, "policy");
    gt_text text = {0};
    gt_policy_name(policy, &text);
    gt_status status = gt_text_check(&text, error);
    if (status == GT_OK && wanted && strcmp(wanted, text.data) != 0 &&
        strcmp(wanted, gt_policy_family(policy)) != 0) {
        status = GT_REFUSE(error, "--policy is \"%s\", but --init holds %s; leave --policy out",
                           wanted, text.data);
    }
    status = status == GT_OK ? gt_options_set(job->options, "policy", text.data, error) : status;
    gt_text_free(&text);
    if (status == GT_OK && policy->kind == &gt_cascade_class) {
        char pair[64];
        gt_format(pair, sizeof pair, "temperature=%.9g",
                  ((const gt_cascade *)policy)->stages[0].tree.temperature);
        status = gt_options_suggest(job->options, pair, error);
    }
    return status;
}

static gt_status load_start(gt_learning *job, const char *task, const char *subject,
                            const gt_spaces *spaces, gt_error *error) {
    const char *path = gt_options_get(job->options, "init");
    GT_TRY(gt_model_load(path, &job->start, error));
    gt_model *start = job->start;
    GT_TRY(gt_spaces_match(&start->spaces, path, spaces, subject, error));
    start->env = gt_arena_copy(&start->arena, task);
    GT_TRY(gt_spaces_copy(&start->spaces, spaces, &start->arena, error));
    return adopt_shape(job, start->policy, error);
}

static gt_status build_start(gt_learning *job, const char *task, const gt_spaces *spaces,
                             gt_error *error) {
    const gt_settings *settings = &job->settings;
    if (!job->start) {
        GT_TRY(gt_model_create(task, spaces, &job->start, error));
        GT_TRY(gt_policy_create(settings, spaces->observation_count, spaces->action_count,
                                &job->start->arena, &job->start->policy, error));
    }
    gt_cascade *cascade = (gt_cascade *)job->start->policy;
    for (int i = 0; cascade->policy.kind == &gt_cascade_class && i < cascade->stage_count; i++) {
        cascade->stages[i].tree.temperature = (float)settings->temperature;
    }
    job->start->mode = (gt_mode)settings->mode;
    return GT_OK;
}

gt_status gt_learning_open(gt_learning *job, gt_command command, const gt_options *options,
                           const char *task, const char *subject, const gt_spaces *spaces,
                           gt_error *error) {
    job->began = gt_seconds();
    GT_TRY(gt_kernel_choose(&job->kernel, error));
    GT_TRY(gt_options_copy(options, command, &job->options, error));
    GT_TRY(gt_run_open(&job->run, job->options, command, subject, error));
    GT_TRY(gt_run_load(&job->run, "result.json", &job->values, error));
    if (job->values) {
        return gt_model_load(job->run.folder, &job->model, error);
    }
    if (gt_options_get(job->options, "init")) {
        GT_TRY(load_start(job, task, subject, spaces, error));
    }
    GT_TRY(gt_defaults_apply(job->options, command, task, error));
    gt_settings_read(&job->settings, command, job->options);
    if (job->settings.threads == 0) {
        job->settings.threads = gt_core_count();
    }
    gt_monitor_init(&job->monitor, &job->settings);
    return build_start(job, task, spaces, error);
}

gt_status gt_learning_report(gt_learning *job, json_t *values, double earlier_seconds,
                             gt_error *error) {
    const gt_policy *policy = job->model->policy;
    double seconds = round(1000 * (earlier_seconds + gt_seconds() - job->began)) / 1000;
    gt_text name = {0};
    gt_policy_name(policy, &name);
    job->values = gt_json_merge(
        values, json_pack("{so ss sI si si ss so}", "seconds", gt_json_number(seconds), "policy",
                          name.data, "seed", (json_int_t)job->settings.seed, "parameters",
                          policy->parameter_count, "conditions", gt_policy_conditions(policy),
                          "kernel", job->kernel->name, "run", gt_json_text(job->run.folder)));
    gt_text_free(&name);
    return job->values ? gt_run_save(&job->run, "result.json", job->values, error)
                       : GT_NO_MEMORY(error);
}

static gt_status hand_out(gt_learning *job, const gt_text *middle, gt_model **model,
                          gt_result **result, gt_error *error) {
    const json_t *values = job->values;
    gt_text summary = {.failed = middle->failed};
    gt_text_add(&summary, "Policy %s, %.0f parameters, %.0f conditions, in %.1f s (%s kernel)\n",
                gt_json_get_text(values, "policy"), gt_json_get_number(values, "parameters"),
                gt_json_get_number(values, "conditions"), gt_json_get_number(values, "seconds"),
                gt_json_get_text(values, "kernel"));
    gt_text_add_bytes(&summary, middle->data, middle->length);
    if (job->run.folder) {
        gt_text_add(&summary, "Saved in %s\n", job->run.folder);
    }
    GT_TRY(gt_result_create(json_incref(job->values), &summary, result, error));
    if (model) {
        *model = job->model;
        job->model = NULL;
    }
    return GT_OK;
}

gt_status gt_learning_close(gt_learning *job, gt_status status, gt_text *summary, gt_model **model,
                            gt_result **result, gt_error *error) {
    status = status == GT_OK ? hand_out(job, summary, model, result, error) : status;
    gt_text_free(summary);
    json_decref(job->values);
    gt_model_free(job->model);
    gt_model_free(job->start);
    gt_run_close(&job->run);
    gt_options_free(job->options);
    return status;
}
