#include "train/job.h"

#include "base/result.h"
#include "base/threads.h"
#include "config/defaults.h"
#include "policy/cascade/cascade.h"
#include "policy/cascade/soften.h"
#include "policy/rules_file.h"
#include "policy/rules_policy.h"
#include "policy/spec.h"
#include "rules/print.h"
#include "rules/rules.h"
#include "train/tabular_start.h"

#include <string.h>

static bool has_usual_features(const char *spec, const char *name) {
    return strncmp(spec, name, strlen(name)) == 0 && strcmp(spec + strlen(name), ":k2") == 0;
}

/* The given policy decides the option policy, and the temperature unless the user does. */
static gt_status adopt_shape(gt_job *job, const gt_policy *policy, gt_error *error) {
    const char *wanted = gt_options_get(job->options, "policy");
    gt_text text = {0};
    gt_policy_name(policy, &text);
    gt_status status = gt_text_check(&text, error);
    if (status == GT_OK && wanted && strcmp(wanted, text.data) != 0 &&
        !has_usual_features(wanted, text.data) && strcmp(wanted, gt_policy_family(policy)) != 0) {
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

static gt_status load_start(gt_job *job, gt_command command, gt_error *error) {
    const char *path = gt_options_get(job->options, "init");
    gt_path copy = job->run.resuming ? gt_path_join(job->run.folder, "init.json") : (gt_path){""};
    const char *normalize = gt_options_get(job->options, "normalize");
    if (normalize && !job->run.resuming && strcmp(normalize, "on") != 0) {
        return GT_REFUSE(error, "--init brings its own normalisation; leave --normalize out");
    }
    GT_TRY(gt_model_load(gt_path_exists(copy.text) ? copy.text : path, &job->start, error));
    if (command == GT_FIT) {
        return GT_OK;
    }
    if (job->start->schema) {
        return GT_REFUSE(
            error, "%s describes patients' visits; learn on from it with `glasstree fit --init`",
            path);
    }
    if (job->start->policy->kind == &gt_rules_class) {
        gt_model *rules = job->start;
        job->softened = rules;
        job->start = NULL;
        GT_TRY(job->env ? gt_model_adapt(rules, path, &job->env->spaces, job->env->def.id, error)
                        : GT_OK);
        GT_TRY(gt_soften(gt_as_rules(rules->policy), rules, path, true, &job->start, error));
    }
    return adopt_shape(job, job->start->policy, error);
}

gt_status gt_job_open(gt_job *job, gt_command command, const gt_options *options, const gt_env *env,
                      gt_error *error) {
    job->began = gt_seconds();
    job->env = env;
    const char *demos = gt_options_get(options, "demos");
    job->subject = job->subject ? job->subject : env ? env->def.id : demos ? demos : "";
    GT_TRY(gt_kernel_choose(&job->kernel, error));
    GT_TRY(gt_options_copy(options, command, &job->options, error));
    if (env && gt_choice_index("native|gym", env->def.backend) >= 0) {
        GT_TRY(gt_options_set(job->options, "backend", env->def.backend, error));
    }
    GT_TRY(gt_run_open(&job->run, job->options, command, job->subject, job->source, error));
    GT_TRY(gt_run_load(&job->run, "result.json", &job->values, error));
    if (job->values) {
        return gt_model_load(gt_path_join(job->run.folder, "model.json").text, &job->model, error);
    }
    GT_TRY(gt_options_get(job->options, "init") ? load_start(job, command, error) : GT_OK);
    const char *policy = gt_options_get(job->options, "policy");
    if (command != GT_HARDEN && gt_tabular_depth(env) > 0 &&
        (!policy || strcmp(policy, "sdt") == 0)) {
        char spec[16];
        gt_format(spec, sizeof spec, "sdt:%d", gt_tabular_depth(env));
        GT_TRY(gt_options_set(job->options, "policy", spec, error));
    }
    GT_TRY(gt_defaults_apply(job->options, command, env ? env->def.id : NULL, error));
    gt_settings_read(&job->settings, command, job->options);
    if (job->settings.threads == 0) {
        job->settings.threads = gt_core_count();
    }
    gt_monitor_init(&job->monitor, job->settings.listener);
    const char *const caps[] = {"max-conditions", "max-numbers"};
    return job->settings.harden.level == GT_HARDEN_NONE && !job->run.resuming
               ? gt_options_forbid(options, caps, GT_COUNT(caps), "a level of --harden", error)
               : GT_OK;
}

gt_status gt_job_build(gt_job *job, const gt_spaces *spaces, gt_error *error) {
    const gt_settings *settings = &job->settings;
    const char *task = job->env ? job->env->def.id : NULL;
    job->keeps_start = job->start;
    if (job->start) {
        job->start->env = task ? gt_arena_copy(&job->start->arena, task) : job->start->env;
        GT_TRY(gt_model_adapt(job->start, settings->policy.init, spaces, job->subject, error));
    } else {
        GT_TRY(gt_model_create(task, spaces, &job->start, error));
        GT_TRY(gt_policy_create(&settings->policy, spaces, &job->start->arena, &job->start->policy,
                                error));
        job->keeps_start = gt_tabular_start(job->start, job->env);
    }
    gt_cascade *cascade = (gt_cascade *)job->start->policy;
    for (int i = 0; cascade->policy.kind == &gt_cascade_class && i < cascade->stage_count; i++) {
        cascade->stages[i].tree.temperature = (float)settings->policy.temperature;
    }
    job->start->mode = (gt_mode)settings->inference.mode;
    return GT_OK;
}

gt_status gt_job_begin(gt_job *job, gt_error *error) {
    return gt_run_start(&job->run, &job->settings, job->subject, job->env, job->kernel,
                        job->softened               ? job->softened
                        : job->settings.policy.init ? job->start
                                                    : NULL,
                        error);
}

/* A copy of `model` as the user gets it. */
static gt_status present(const gt_job *job, const gt_model *model, gt_model **copy,
                         gt_error *error) {
    GT_TRY(gt_model_clone(model, copy, error));
    gt_status status = job->input_order ? gt_model_reorder(*copy, job->input_order, error) : GT_OK;
    if (status != GT_OK) {
        gt_model_free(*copy);
        *copy = NULL;
    }
    return status;
}

/* Adds the rules of `model` as the user gets them, if it holds rules. */
static gt_status add_rules(const gt_job *job, const gt_model *model, gt_text *text,
                           gt_error *error) {
    gt_model *copy = NULL;
    if (model->policy->kind == &gt_rules_class) {
        GT_TRY(present(job, model, &copy, error));
        gt_rules_print_header(copy, text);
        gt_rules_print(gt_as_rules(copy->policy), &copy->spaces, text);
        gt_model_free(copy);
    }
    return gt_text_check(text, error);
}

gt_status gt_job_save(gt_job *job, const char *name, const gt_model *model, gt_error *error) {
    gt_model *copy = NULL;
    GT_TRY(present(job, model, &copy, error));
    gt_status status = gt_run_save_model(&job->run, name, copy, error);
    gt_model_free(copy);
    return status;
}

gt_status gt_job_keep(gt_job *job, const gt_model *model, gt_error *error) {
    gt_model *copy = NULL;
    GT_TRY(gt_model_clone(model, &copy, error));
    gt_model_free(job->model);
    job->model = copy;
    gt_text rules = {0};
    gt_status status = add_rules(job, copy, &rules, error);
    if (status == GT_OK && rules.length > 0) {
        status = gt_run_write(&job->run, "rules.py", &rules, error);
    }
    gt_text_free(&rules);
    return status == GT_OK ? gt_job_save(job, "model.json", copy, error) : status;
}

gt_status gt_job_report(gt_job *job, json_t *values, double earlier_seconds, gt_error *error) {
    const gt_policy *policy = job->model->policy;
    double seconds = round(1000 * (earlier_seconds + gt_seconds() - job->began)) / 1000;
    if (job->policy_name.length == 0) {
        gt_policy_name(job->start ? job->start->policy : policy, &job->policy_name);
    }
    job->values = gt_json_merge(
        values, json_pack("{ss so ss sI si si ss so}", "mode",
                          gt_choice_word(GT_MODES, job->model->mode).text, "seconds",
                          gt_json_number(seconds), "policy", job->policy_name.data, "seed",
                          (json_int_t)job->settings.seed, "parameters", policy->parameter_count,
                          "conditions", gt_policy_conditions(policy), "kernel", job->kernel->name,
                          "run", gt_json_text(job->run.folder)));

    return job->values ? gt_run_finish(&job->run, job->values, error) : GT_NO_MEMORY(error);
}

static gt_status hand_out(gt_job *job, const gt_text *middle, gt_model **model, gt_result **result,
                          gt_error *error) {
    const json_t *values = job->values;
    gt_text summary = {.failed = middle->failed};
    gt_status status = add_rules(job, job->model, &summary, error);
    gt_text_add(&summary, "%s", summary.length > 0 ? "\n" : "");
    gt_text_add(&summary, "%s %s, %.0f parameters, %.0f condition%s, in %.1f s (%s kernel)\n",
                summary.length > 0 && strcmp(gt_json_get_text(values, "policy"), "rules") != 0
                    ? "Rules from"
                    : "Policy",
                gt_json_get_text(values, "policy"), gt_json_get_number(values, "parameters"),
                gt_json_get_number(values, "conditions"),
                gt_json_get_number(values, "conditions") == 1 ? "" : "s",
                gt_json_get_number(values, "seconds"), gt_json_get_text(values, "kernel"));
    gt_text_add_bytes(&summary, middle->data, middle->length);
    if (job->run.folder) {
        gt_text_add(&summary, "Saved in %s\n", job->run.folder);
    }
    gt_model *copy = NULL;
    status = status == GT_OK && model ? present(job, job->model, &copy, error) : status;
    status = status == GT_OK ? gt_result_create(json_incref(job->values), &summary, result, error)
                             : status;
    gt_text_free(&summary);
    if (status == GT_OK && model) {
        *model = copy;
    } else {
        gt_model_free(copy);
    }
    return status;
}

gt_status gt_job_close(gt_job *job, gt_status status, gt_text *summary, gt_model **model,
                       gt_result **result, gt_error *error) {
    status = status == GT_OK ? hand_out(job, summary, model, result, error) : status;
    gt_text_free(summary);
    gt_text_free(&job->policy_name);
    json_decref(job->values);
    gt_model_free(job->model);
    gt_model_free(job->start);
    gt_model_free(job->softened);
    gt_run_close(&job->run);
    gt_options_free(job->options);
    return status;
}
