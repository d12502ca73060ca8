#include "train/job.h"

#include "base/cores.h"
#include "config/defaults.h"
#include "policy/cascade/cascade.h"
#include "policy/remembering.h"
#include "policy/rules_policy.h"
#include "policy/spec.h"
#include "rollout/baselines.h"
#include "rollout/task_survey.h"
#include "rules/masks.h"
#include "train/journaled_play.h"
#include "train/tabular/choice.h"
#include "train/tabular_start.h"
#include "train/wide_task.h"

#include <string.h>

/* Whether the text of --policy fits a policy of that short name. It may give the family alone, or
 * spell out the default number of features, which the name leaves out. */
static bool spec_matches(const char *spec, const char *name, const gt_policy *policy) {
    if (strcmp(spec, name) == 0 || strcmp(spec, gt_policy_family(policy)) == 0) {
        return true;
    }
    const size_t length = strlen(name);
    return strncmp(spec, name, length) == 0 && strcmp(spec + length, ":k2") == 0;
}

static gt_status set_policy_option(gt_options *options, const gt_policy *policy, gt_text *name,
                                   gt_error *error) {
    gt_policy_name(policy, name);
    GT_TRY(gt_text_check(name, error));
    const char *spec = gt_options_get(options, "policy");
    if (spec && !spec_matches(spec, name->data, policy)) {
        return GT_REFUSE(error, "--policy is \"%s\", but --init holds %s; leave --policy out", spec,
                         name->data);
    }
    return gt_options_set(options, "policy", name->data, error);
}

/* The policy of --init decides --policy, and --temperature unless the user gave one. */
static gt_status set_options_from_policy(gt_options *options, const gt_policy *policy,
                                         gt_error *error) {
    gt_text name = {0};
    const gt_status status = set_policy_option(options, policy, &name, error);
    gt_text_free(&name);
    GT_TRY(status);

    const gt_remembering *remembering = gt_as_remembering(policy);
    const gt_cascade *cascade = gt_as_cascade(remembering ? remembering->inner->policy : policy);
    if (!cascade) {
        return GT_OK;
    }
    char pair[64];
    gt_format(pair, sizeof pair, "temperature=%.9g", cascade->stages[0].tree.temperature);
    return gt_options_set_defaults(options, pair, error);
}

/* A resumed run reads its own copy, since the file at `path` may have changed. */
static gt_status read_init_file(gt_job *job, const char *path, gt_error *error) {
    if (job->run.resuming) {
        const gt_path copy = gt_path_join(job->run.folder, "init.json");
        if (gt_path_exists(copy.text)) {
            return gt_model_load(copy.text, &job->initial_model, error);
        }
    }
    return gt_model_load(path, &job->initial_model, error);
}

/* With a table, --ignore names its columns. `spaces` stand in where there is no task. */
static gt_status find_ignored(gt_job *job, const gt_spaces *spaces, const gt_model *model,
                              gt_error *error) {
    const char *given =
        gt_options_get(job->options, "demos") ? NULL : gt_options_get(job->options, "ignore");
    return gt_job_inputs_ignore(&job->inputs, job->task ? &job->task->spaces : spaces, given, model,
                                error);
}

/* Rules have no gradient, so their soft form becomes the initial model. */
static gt_status soften_init_rules(gt_job *job, const char *path, gt_error *error) {
    gt_model *rules = job->initial_model;
    job->init_rules = rules;
    job->initial_model = NULL;
    if (job->env) {
        GT_TRY(gt_model_adapt(rules, path, &job->env->spaces, job->env->def.id, error));
    }
    GT_TRY(find_ignored(job, &rules->spaces, rules, error));
    return gt_job_inputs_soften(&job->inputs, rules, gt_options_get(job->options, "define"), path,
                                &job->initial_model, error);
}

static gt_status load_initial_model(gt_job *job, gt_command command, gt_error *error) {
    const char *path = gt_options_get(job->options, "init");
    const char *normalize = gt_options_get(job->options, "normalize");
    if (normalize && !job->run.resuming && strcmp(normalize, "on") != 0) {
        return GT_REFUSE(error, "--init brings its own normalisation; leave --normalize out");
    }
    GT_TRY(read_init_file(job, path, error));
    if (command == GT_FIT) {
        return GT_OK; /* That command adapts the model itself, once it has read its table. */
    }
    if (job->initial_model->schema) {
        return GT_REFUSE(
            error, "%s describes patients' visits; learn on from it with `glasstree fit --init`",
            path);
    }
    if (job->initial_model->policy->kind->is_hard) {
        GT_TRY(soften_init_rules(job, path, error));
    }
    return set_options_from_policy(job->options, job->initial_model->policy, error);
}

/* A task with one discrete observation gets an SDT that is deep enough for a tabular start, unless
 * the user chose another policy or a depth, or asked for further inputs. */
static gt_status default_to_tabular_policy(gt_job *job, gt_error *error) {
    const int depth = gt_tabular_depth(job->env);
    const char *chosen = gt_options_get(job->options, "policy");
    const char *memory = gt_options_get(job->options, "memory");
    if (depth == 0 || gt_options_get(job->options, "define") ||
        (memory && strcmp(memory, "on") == 0) || (chosen && strcmp(chosen, "sdt") != 0)) {
        return GT_OK;
    }
    char spec[16];
    gt_format(spec, sizeof spec, "sdt:%d", depth);
    return gt_options_set(job->options, "policy", spec, error);
}

/* The task's id, or NULL without a task. */
static const char *task_id(const gt_job *job) {
    return job->env ? job->env->def.id : NULL;
}

/* Only a run that goes by return needs more than the spaces, and one that was told to take no
 * random action takes none here. A resumed run looks again, and sees the same. */
static gt_status survey_task(gt_job *job, gt_command command, gt_error *error) {
    gt_settings given;
    gt_settings_read(&given, command, job->options);
    job->traits = gt_task_describe(job->task);
    const bool needs_play =
        command == GT_TRAIN || (given.harden.goal == GT_GOAL_RETURN && given.dataset.noise > 0);
    if (!job->task || !needs_play || given.preset == GT_PRESET_PAPER) {
        return GT_OK;
    }
    GT_TRY(gt_task_survey(job->task, given.steps / 2, &job->monitor, &job->traits, error));
    job->trial_steps += job->traits.steps;
    return GT_OK;
}

/* Gives every option that is still unset its default, and reads them all into job->settings. */
static gt_status resolve_settings(gt_job *job, gt_command command, gt_error *error) {
    if (command == GT_TRAIN) {
        GT_TRY(gt_resolve_tabular(job->options, job->task, error));
    }
    if (command != GT_HARDEN) {
        GT_TRY(default_to_tabular_policy(job, error));
    }
    GT_TRY(survey_task(job, command, error));
    GT_TRY(gt_defaults_apply(job->options, command, &job->traits, error));
    gt_settings_read(&job->settings, command, job->options);
    if (job->settings.threads == 0) {
        job->settings.threads = gt_core_count();
    }
    return GT_OK;
}

static const char *default_subject(const gt_env *env, const gt_options *options) {
    if (env) {
        return env->def.id;
    }
    const char *demos = gt_options_get(options, "demos");
    return demos ? demos : "";
}

gt_status gt_job_open(gt_job *job, gt_command command, const gt_options *options, const gt_env *env,
                      gt_error *error) {
    job->start_time = gt_seconds();
    job->task = env;
    job->env = env;
    if (!job->subject) {
        job->subject = default_subject(env, options);
    }
    GT_TRY(gt_kernel_choose(&job->kernel, error));
    GT_TRY(gt_options_copy(options, command, &job->options, error));
    /* config.json records the backend that is in use, and not "auto". */
    if (env && gt_choice_index("native|gym", env->def.backend) >= 0) {
        GT_TRY(gt_options_imply(job->options, "backend", env->def.backend, error));
    }

    GT_TRY(gt_run_open(&job->run, job->options, command, job->subject, job->source, error));
    job->run.listener = gt_options_file_listener(options);
    GT_TRY(gt_run_load(&job->run, "result.json", &job->values, error));
    if (gt_job_is_finished(job)) {
        return gt_model_load(gt_path_join(job->run.folder, "model.json").text, &job->model, error);
    }

    gt_note_other_build(job->run.first_version.text, job->run.first_kernel.text, job->kernel,
                        &job->notes);
    if (gt_options_get(job->options, "init")) {
        GT_TRY(load_initial_model(job, command, error));
    }
    gt_monitor_init(&job->monitor, gt_options_listener(job->options));
    GT_TRY(resolve_settings(job, command, error));
    if (job->settings.harden.level == GT_HARDEN_NONE && !job->run.resuming) {
        const char *const limits[] = {"max-conditions", "max-numbers"};
        GT_TRY(gt_options_forbid(options, limits, GT_COUNT(limits),
                                 "rules, which --harden none does not make", error));
    }
    return GT_OK;
}

gt_status gt_job_adopt_action_masks(const gt_job *job, gt_model *model, gt_error *error) {
    if (!job->env || !job->env->spaces.has_action_masks) {
        return GT_OK;
    }
    model->spaces.has_action_masks = true;
    gt_rules *rules = gt_as_rules(model->policy);
    if (rules) {
        gt_rules_adopt_masks(rules, &model->arena);
    }
    return gt_arena_check(&model->arena, error);
}

static gt_status widen_task(gt_job *job, gt_error *error) {
    if (job->task && gt_job_inputs_differ(&job->inputs)) {
        GT_TRY(gt_env_to_wide(job->task, &job->inputs, &job->inputs.arena, &job->wide_env, error));
        job->env = job->wide_env;
    }
    return GT_OK;
}

gt_status gt_job_widen(gt_job *job, gt_model **model, gt_error *error) {
    gt_model *wide = NULL;
    GT_TRY(find_ignored(job, &(*model)->spaces, *model, error));
    GT_TRY(
        gt_job_inputs_widen(&job->inputs, *model, job->settings.policy.definitions, &wide, error));
    gt_model_free(*model);
    *model = wide;
    return widen_task(job, error);
}

gt_status gt_job_widen_teacher(gt_job *job, const gt_teacher **teacher, gt_error *error) {
    if (!job->wide_env) {
        return GT_OK;
    }
    return gt_teacher_to_wide(*teacher, &job->task->spaces, job->env->spaces.observation_count,
                              &job->inputs.arena, teacher, error);
}

gt_status gt_job_widen_dataset(gt_job *job, gt_dataset *dataset, gt_error *error) {
    dataset->env = job->env;
    if (dataset->teacher) {
        return gt_job_widen_teacher(job, &dataset->teacher, error);
    }
    if (job->settings.table.demos && gt_job_inputs_differ(&job->inputs)) {
        return gt_demos_widen(&dataset->demos, &job->inputs, error);
    }
    return GT_OK;
}

gt_status gt_job_narrow(gt_job *job, gt_error *error) {
    gt_model *narrow = NULL;
    GT_TRY(gt_job_inputs_narrow(&job->inputs, job->model, &narrow, error));
    gt_model_free(job->model);
    job->model = narrow;
    return GT_OK;
}

/* A model with zeros for parameters, for the inputs of a job that starts from none. */
static gt_status create_blank_model(gt_job *job, const gt_spaces *spaces,
                                    const gt_policy_settings *settings, gt_model **model,
                                    gt_error *error) {
    GT_TRY(gt_job_inputs_find(&job->inputs, spaces, settings->definitions, error));
    GT_TRY(widen_task(job, error));
    const gt_spaces wide = gt_job_inputs_spaces(&job->inputs, spaces, &job->inputs.arena);
    GT_TRY(gt_arena_check(&job->inputs.arena, error));
    GT_TRY(gt_model_create(task_id(job), &wide, model, error));
    return gt_policy_create(settings, &wide, &(*model)->arena, &(*model)->policy, error);
}

static gt_status create_initial_model(gt_job *job, const gt_spaces *spaces, gt_error *error) {
    GT_TRY(find_ignored(job, spaces, NULL, error));
    GT_TRY(create_blank_model(job, spaces, &job->settings.policy, &job->initial_model, error));
    job->is_initialized = gt_tabular_start(job->initial_model, job->env);
    return GT_OK;
}

gt_status gt_job_needs_memory(gt_job *job, const gt_spaces *spaces, bool *needs_memory,
                              gt_error *error) {
    const gt_policy_settings *settings = &job->settings.policy;
    *needs_memory = false;
    if (!settings->memory) {
        return GT_OK;
    }
    if (job->initial_model) {
        if (job->initial_model->policy->memory > 0) {
            return GT_OK;
        }
        return GT_REFUSE(error,
                         "%s has no memory to go on from; leave --init out, or give it to `distill "
                         "--memory` as the teacher",
                         settings->init);
    }
    gt_policy *policy = NULL;
    GT_TRY(gt_policy_create(settings, spaces, &job->inputs.arena, &policy, error));
    *needs_memory = policy->memory == 0;
    return find_ignored(job, spaces, NULL, error);
}

gt_status gt_job_set_recurrent_aside(gt_job *job, const gt_memory *memory, gt_error *error) {
    job->recurrent = job->model;
    job->model = NULL;
    job->inputs.memory = memory;
    job->env = job->task;
    job->wide_env = NULL;
    gt_policy_settings settings = job->settings.policy;
    settings.spec = "linear";
    return create_blank_model(job, &job->recurrent->spaces, &settings, &job->model, error);
}

gt_status gt_job_build(gt_job *job, const gt_spaces *spaces, gt_error *error) {
    const gt_policy_settings *settings = &job->settings.policy;
    const char *task = task_id(job);
    if (job->initial_model) {
        job->is_initialized = true;
        if (task) {
            job->initial_model->env = gt_arena_copy(&job->initial_model->arena, task);
        }
        GT_TRY(gt_model_adapt(job->initial_model, settings->init, spaces, job->subject, error));
        GT_TRY(gt_job_widen(job, &job->initial_model, error));
    } else {
        GT_TRY(create_initial_model(job, spaces, error));
    }

    gt_cascade *cascade = gt_as_cascade(job->initial_model->policy);
    if (cascade) {
        for (int i = 0; i < cascade->stage_count; i++) {
            cascade->stages[i].tree.temperature = (float)settings->temperature;
        }
    }
    job->initial_model->mode = (gt_mode)job->settings.inference.mode;
    return gt_job_adopt_action_masks(job, job->initial_model, error);
}

gt_status gt_job_begin(gt_job *job, gt_error *error) {
    if (job->run.journal) {
        return GT_OK;
    }
    const gt_model *init = NULL;
    if (job->init_rules) {
        init = job->init_rules;
    } else if (job->settings.policy.init) {
        init = job->initial_model;
    }
    gt_model *narrow = NULL;
    if (init) {
        GT_TRY(gt_job_inputs_narrow(&job->inputs, init, &narrow, error));
    }
    const gt_status status = gt_run_start(&job->run, &job->settings, job->subject,
                                          gt_env_for_scoring(job->env), job->kernel, narrow, error);
    gt_model_free(narrow);
    return status;
}

gt_status gt_job_score(gt_job *job, gt_score *score, gt_error *error) {
    const gt_episode_plan plan = {
        .first_seed = job->settings.seed,
        .episodes = job->settings.episodes,
        .monitor = &job->monitor,
    };
    const gt_mode mode = (gt_mode)job->settings.inference.mode;
    return gt_journaled_score(job->run.journal, job->model, mode, job->task, &plan, score,
                              job->task->real ? &job->notes : NULL, error);
}

gt_status gt_job_check_score(gt_job *job, const gt_score *score, const gt_score *teacher_score,
                             const char *advice, int64_t *steps, gt_error *error) {
    const gt_baseline_plan plan = {
        .model = job->model,
        .mode = (gt_mode)job->settings.inference.mode,
        .env = job->task,
        .first_seed = job->settings.seed,
        .score = score,
        .teacher_score = teacher_score,
        .advice = advice,
        .monitor = &job->monitor,
    };
    return gt_check_against_baselines(&plan, &job->notes, steps, error);
}

void gt_job_free(gt_job *job) {
    gt_text_free(&job->policy_name);
    gt_text_free(&job->notes);
    json_decref(job->values);
    gt_model_free(job->model);
    gt_model_free(job->initial_model);
    gt_model_free(job->init_rules);
    gt_model_free(job->recurrent);
    gt_arena_free(&job->inputs.arena);
    gt_run_close(&job->run);
    gt_options_free(job->options);
}
