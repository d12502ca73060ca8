/* The command `train`: PPO from its options, through hardening, to its report. */
#include <glasstree/train.h>

#include "commands/choose_memory.h"
#include "commands/imitation_trials.h"
#include "commands/normalization_run.h"
#include "commands/train_table.h"
#include "harden/harden.h"
#include "policy/cascade/soften.h"
#include "policy/model_teacher.h"
#include "rollout/demonstrate.h"
#include "rollout/score.h"
#include "train/ppo/ppo_restarts.h"

/* Steps that the trained policy plays to give hardening its states, up to a third of PPO's, and
 * that the rules of --init play to calibrate their soft form. */
enum { MAX_HARDENING_STEPS = 100000, CALIBRATION_STEPS = 5000 };

/* A table that was planned needs those states only for its report. */
enum { PLANNED_HARDENING_STEPS = 20000 };

static const char ADVICE[] =
    "raise --steps, or add --memory if one observation does not hold all that a decision needs";

/* A trial of a memory is scored on this many episodes, which no reported score uses. */
enum { TRIAL_EPISODES = 200, STREAM_TRIAL = 1 << 22 };

typedef struct {
    gt_job job;
    gt_env *env;
    gt_ppo_restarts restarts;
    gt_trained_table table;
    bool has_begun_ppo;
    int64_t other_steps;      /* of calibration, hardening and scoring */
    json_t *hardening_values; /* the keys that hardening adds to the result, or NULL */
} train_command;

static gt_status check_settings(const gt_settings *settings, gt_error *error) {
    const gt_ppo_settings *ppo = &settings->ppo;
    int min_steps = ppo->restarts * ppo->envs;
    if (settings->policy.normalize == GT_NORMALIZE_FIXED) {
        min_steps *= 2; /* The normalisation run may take half. */
    }
    if (settings->steps < min_steps) {
        return GT_REFUSE(error,
                         "--steps is %lld, too few for one step of --restarts %d times --envs %d; "
                         "raise it or lower those",
                         (long long)settings->steps, ppo->restarts, ppo->envs);
    }
    if (ppo->update_every == GT_UPDATE_EPISODE && ppo->envs != 1) {
        return GT_REFUSE(error, "--update-every episode needs --envs 1; set that, or "
                                "--update-every rollout");
    }
    if (ppo->restarts > 1 && ppo->validation_episodes == 0) {
        return GT_REFUSE(error,
                         "nothing can choose among %d restarts with --validation-episodes 0; raise "
                         "it, or set --restarts 1",
                         ppo->restarts);
    }
    if (ppo->patience > 0 && ppo->validation_episodes == 0) {
        return GT_REFUSE(error, "--patience cannot see a stall with --validation-episodes 0; raise "
                                "that, or leave --patience out");
    }
    return GT_OK;
}

/* Softened rules take their scales from the states that the rules themselves visit. */
static gt_status calibrate_softened_rules(train_command *command, gt_error *error) {
    gt_job *job = &command->job;
    gt_teacher *teacher = NULL;
    GT_TRY(gt_model_as_teacher(job->init_rules, "the rules", &teacher, error));
    gt_demonstration demonstration = {
        .env = command->env,
        .teacher = teacher,
        .monitor = &job->monitor,
    };
    gt_samples states = gt_samples_for(command->env, teacher);
    gt_random random = {(uint64_t)job->settings.seed};
    gt_score score;
    gt_status status = gt_job_widen_teacher(job, &demonstration.teacher, error);
    if (status == GT_OK) {
        status = gt_demonstrate_steps(&demonstration, gt_random_episode_seed(&random),
                                      CALIBRATION_STEPS, &states, &score, error);
    }
    if (status == GT_OK) {
        status = gt_soften_calibrate(job->initial_model, &states, error);
    }
    command->other_steps += states.count;
    gt_samples_free(&states);
    gt_teacher_close(teacher);
    return status;
}

static gt_status open_restarts(train_command *command, gt_error *error) {
    gt_job *job = &command->job;
    const gt_settings *settings = &job->settings;
    const gt_ppo_plan plan = {
        .settings = &settings->ppo,
        .policy = &settings->policy,
        .seed = settings->seed,
        .env = command->env,
        .traits = &job->traits,
        .kernel = job->kernel,
        .monitor = &job->monitor,
        .initial_model = job->initial_model,
        .keeps_parameters = job->is_initialized,
        .keeps_normalization = job->is_initialized || settings->policy.normalize != GT_NORMALIZE_ON,
    };
    return gt_ppo_restarts_open(&command->restarts, job, plan, settings->threads, error);
}

/* Measures the normalisation of --normalize fixed, and gives it to every restart. */
static gt_status fix_normalization(train_command *command, gt_error *error) {
    gt_job *job = &command->job;
    gt_ppo_restarts *restarts = &command->restarts;
    GT_TRY(gt_normalization_run(gt_train, command->env, &job->settings, &job->monitor,
                                job->initial_model, &restarts->totals, error));
    for (int i = 0; i < restarts->count; i++) {
        gt_model_assign_normalization(restarts->each[i].model, job->initial_model);
    }
    return GT_OK;
}

/* Brings the restarts to where they can learn: at their beginning, or at the checkpoint. */
static gt_status prepare(train_command *command, gt_error *error) {
    gt_job *job = &command->job;
    GT_TRY(gt_job_build(job, &command->env->spaces, error));
    if (job->wide_env) {
        command->env = job->wide_env;
    }
    if (job->init_rules) {
        GT_TRY(calibrate_softened_rules(command, error));
    }
    GT_TRY(open_restarts(command, error));
    GT_TRY(gt_job_begin(job, error));

    bool resumed = false;
    GT_TRY(gt_ppo_restarts_resume(&command->restarts, &resumed, error));
    if (!resumed && !job->is_initialized && job->settings.policy.normalize == GT_NORMALIZE_FIXED) {
        GT_TRY(fix_normalization(command, error));
    }
    return GT_OK;
}

static int64_t count_steps(const train_command *command) {
    const gt_ppo_restarts *restarts = &command->restarts;
    int64_t steps =
        restarts->totals.normalization_steps + command->other_steps + command->job.trial_steps;
    steps += command->table.learnt.steps + command->table.other_steps;
    for (int i = 0; i < restarts->count; i++) {
        steps += restarts->each[i].steps + restarts->each[i].other_steps;
    }
    return steps;
}

static gt_status report(train_command *command, const gt_score *score, gt_error *error) {
    const gt_ppo_restarts *restarts = &command->restarts;
    json_int_t ppo_steps = restarts->totals.normalization_ppo_steps;
    const json_int_t steps = count_steps(command);
    for (int i = 0; i < restarts->count; i++) {
        ppo_steps += restarts->each[i].steps;
    }
    json_t *values =
        gt_json_merge(gt_score_to_json(score, gt_env_for_scoring(command->env)),
                      json_pack("{sI sI so}", "steps", steps, "ppo_steps", ppo_steps, "trained_on",
                                gt_json_text(command->env->def.backend)));
    values = gt_json_merge(
        values, json_pack("{sI}", "table_steps", (json_int_t)command->table.learnt.steps));
    if (command->hardening_values) {
        values = gt_json_merge(values, json_incref(command->hardening_values));
    }
    return gt_job_report(&command->job, values, restarts->totals.seconds, error);
}

static gt_status learn(train_command *command, gt_error *error) {
    const int64_t steps =
        command->job.settings.steps - command->restarts.totals.normalization_ppo_steps;
    return gt_ppo_restarts_learn(&command->restarts, steps, error);
}

static gt_status learn_and_validate(train_command *command, gt_moments *returns, gt_error *error) {
    gt_job *job = &command->job;
    GT_TRY(prepare(command, error));
    GT_TRY(learn(command, error));
    gt_random random = gt_job_stream(job, STREAM_TRIAL);
    const gt_episode_plan plan = {.first_seed = gt_random_episode_seed(&random),
                                  .episodes = TRIAL_EPISODES,
                                  .monitor = &job->monitor};
    gt_score score;
    GT_TRY(gt_score_model(job->model, GT_MODE_DEFAULT, job->env, &plan, &score, error));
    command->other_steps += score.steps;
    *returns = score.returns;
    return GT_OK;
}

/* It is the command's own PPO, without a folder. So the winner is learnt again exactly. */
static gt_status run_trial(void *context, const gt_memory *memory, gt_moments *score,
                           int64_t *steps, gt_error *error) {
    const train_command *command = context;
    gt_options *options = NULL;
    GT_TRY(gt_options_copy(command->job.options, GT_TRAIN, &options, error));
    const char *const left_out[] = {"out", "force", "resume", "max-conditions", "max-numbers"};
    for (int i = 0; i < GT_COUNT(left_out); i++) {
        gt_options_unset(options, left_out[i]);
    }
    train_command trial = {.job.inputs.memory = memory, .env = command->env};
    gt_status status = gt_job_open(&trial.job, GT_TRAIN, options, trial.env, error);
    if (status == GT_OK) {
        status = learn_and_validate(&trial, score, error);
    }
    *steps = count_steps(&trial);
    gt_ppo_restarts_close(&trial.restarts);
    gt_job_free(&trial.job);
    gt_options_free(options);
    return status;
}

static gt_status learn_table_or_policy(train_command *command, gt_error *error) {
    gt_job *job = &command->job;
    if (job->settings.policy.tabular == GT_TABULAR_ON) {
        GT_TRY(gt_train_table(job, &command->table, error));
    }
    if (job->planned) {
        return GT_OK;
    }
    command->has_begun_ppo = true;
    GT_TRY(learn(command, error));
    return gt_keep_better_table(job, &command->table, error);
}

static gt_status learn_and_report(train_command *command, gt_error *error) {
    gt_job *job = &command->job;
    const gt_settings *settings = &job->settings;
    GT_TRY(learn_table_or_policy(command, error));

    if (settings->harden.level != GT_HARDEN_NONE) {
        if (job->model->policy->memory > 0) {
            GT_TRY(gt_prepare_recurrent_hardening(job, NULL, NULL, error));
        }
        int64_t hardening_steps = 0;
        const int64_t max_steps = job->planned ? PLANNED_HARDENING_STEPS : MAX_HARDENING_STEPS;
        GT_TRY(gt_harden_from_self(job, GT_MIN(max_steps, (settings->steps + 2) / 3),
                                   &command->hardening_values, &hardening_steps, error));
        command->other_steps += hardening_steps;
    }

    gt_score score;
    GT_TRY(gt_job_narrow(job, error));
    GT_TRY(gt_job_score(job, &score, error));
    command->other_steps += score.steps;
    GT_TRY(gt_job_check_score(job, &score, NULL, ADVICE, &command->other_steps, error));
    return report(command, &score, error);
}

static gt_status run_command(train_command *command, gt_error *error) {
    gt_job *job = &command->job;
    GT_TRY(check_settings(&job->settings, error));
    bool needs_memory = false;
    GT_TRY(gt_job_needs_memory(job, &job->task->spaces, &needs_memory, error));
    if (needs_memory) {
        const gt_memory_trial trial = {.run = run_trial, .context = command, .by_return = true};
        GT_TRY(gt_choose_memory(job, NULL, &trial, &job->inputs.memory, error));
    }
    GT_TRY(prepare(command, error));
    const gt_status status = learn_and_report(command, error);
    if (status != GT_OK && command->has_begun_ppo && !job->is_table) {
        gt_ppo_restarts_save_after_failure(&command->restarts, error);
    }
    return status;
}

static void describe_steps(const json_t *values, gt_text *text) {
    const double table_steps = gt_json_get_number(values, "table_steps");
    const double ppo_steps = gt_json_get_number(values, "ppo_steps");
    if (table_steps > 0) {
        gt_text_add(text, "A table was learnt from %.0f steps", table_steps);
        if (ppo_steps > 0) {
            gt_text_add(text, " and PPO from %.0f", ppo_steps);
        }
    } else {
        gt_text_add(text, "PPO learnt from %.0f steps", ppo_steps);
    }
    gt_text_add(text, ", of %.0f in all\n", gt_json_get_number(values, "steps"));
}

gt_status gt_train(gt_env *env, const gt_options *options, gt_model **model, gt_result **result,
                   gt_error *error) {
    env = gt_env_for_learning(env);
    train_command command = {.env = env};
    gt_job *job = &command.job;
    gt_status status = gt_job_open(job, GT_TRAIN, options, env, error);
    if (status == GT_OK && !gt_job_is_finished(job)) {
        status = run_command(&command, error);
    }
    gt_ppo_restarts_close(&command.restarts);
    gt_trained_table_free(&command.table);
    json_decref(command.hardening_values);

    gt_text summary = {0};
    describe_steps(job->values, &summary);
    gt_harden_describe(job->values, &summary);
    gt_score_describe(job->values, &summary);
    return gt_job_close(job, status, &summary, model, result, error);
}
