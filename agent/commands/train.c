/* A whole run of PPO: its starts side by side, its checkpoints, and the choice of the best. */
#include <glasstree/train.h>

#include "base/threads.h"
#include "commands/normalization_run.h"
#include "harden/harden.h"
#include "policy/cascade/soften.h"
#include "policy/model_teacher.h"
#include "rollout/score.h"

#include <string.h>

static const double SECONDS_BETWEEN_SAVES = 2;
enum { HARDENING_STEPS = 100000, CALIBRATION_STEPS = 5000 };

typedef struct {
    gt_job job;
    gt_env *env;
    gt_arena arena;
    gt_ppo_plan plan;
    gt_ppo *starts;
    int count;
    gt_run_totals ledger;
    int calibration_steps;
    json_t *checkpoint; /* of the last whole round, until it is written */
} training;

static gt_status check_settings(const gt_settings *settings, gt_error *error) {
    int least = settings->ppo.restarts * settings->ppo.envs;
    if (settings->steps < (settings->policy.normalize == GT_NORMALIZE_FIXED ? 2 * least : least)) {
        return GT_REFUSE(error,
                         "--steps is %lld, too few for one step of --restarts %d times --envs %d; "
                         "raise it or lower those",
                         (long long)settings->steps, settings->ppo.restarts, settings->ppo.envs);
    }
    if (settings->ppo.update_every == GT_UPDATE_EPISODE && settings->ppo.envs != 1) {
        return GT_REFUSE(error, "--update-every episode needs --envs 1; set that, or "
                                "--update-every rollout");
    }
    if (settings->ppo.restarts > 1 && settings->ppo.validation_episodes == 0) {
        return GT_REFUSE(error,
                         "nothing can choose among %d restarts with --validation-episodes 0; raise "
                         "it, or set --restarts 1",
                         settings->ppo.restarts);
    }
    return GT_OK;
}

static int start_threads(const training *state) {
    return state->env->def.concurrent ? GT_MIN(state->job.settings.threads, state->count) : 1;
}

static gt_status open_starts(training *state, gt_error *error) {
    const gt_settings *settings = &state->job.settings;
    state->starts = GT_NEW(&state->arena, gt_ppo, settings->ppo.restarts);
    GT_TRY(gt_arena_check(&state->arena, error));
    state->count = settings->ppo.restarts;
    state->plan = (gt_ppo_plan){
        .settings = settings,
        .env = state->env,
        .kernel = state->job.kernel,
        .monitor = &state->job.monitor,
        .start = state->job.start,
        .keeps_parameters = state->job.keeps_start,
        .keeps_normalization =
            state->job.keeps_start || settings->policy.normalize != GT_NORMALIZE_ON,
        .threads = settings->threads / start_threads(state),
    };
    for (int index = 0; index < state->count; index++) {
        GT_TRY(gt_ppo_open(&state->starts[index], &state->plan, index, error));
    }
    return GT_OK;
}

static gt_status begin_afresh(training *state, gt_error *error) {
    const gt_settings *settings = &state->job.settings;
    if (settings->policy.normalize == GT_NORMALIZE_FIXED && !state->job.keeps_start) {
        gt_model *measured = state->job.start;
        GT_TRY(gt_normalization_run(state->env, settings, &state->job.monitor, measured,
                                    &state->ledger, error));
        for (int index = 0; index < state->count; index++) {
            gt_model_assign_normalization(state->starts[index].model, measured);
        }
    }
    return GT_OK;
}

static gt_status begin(training *state, gt_error *error) {
    gt_run *run = &state->job.run;
    json_t *checkpoint = NULL;
    GT_TRY(gt_run_load(run, "checkpoint.json", &checkpoint, error));
    if (!checkpoint) {
        return begin_afresh(state, error);
    }
    gt_status status =
        gt_checkpoint_restore(checkpoint, state->starts, state->count, &state->ledger, error);
    json_decref(checkpoint);
    return gt_error_at(status, gt_path_join(run->folder, "checkpoint.json").text, error);
}

/* The first of the best by validation. */
static const gt_ppo *best_start(const training *state) {
    const gt_ppo *best = &state->starts[0];
    for (int index = 1; index < state->count; index++) {
        best = state->starts[index].best_return > best->best_return ? &state->starts[index] : best;
    }
    return best;
}

static gt_status write_logs(training *state, gt_error *error) {
    for (int index = 0; index < state->count; index++) {
        gt_text *rows = &state->starts[index].log;
        GT_TRY(
            gt_run_log(&state->job.run, GT_PPO_LOG_HEADER, &state->ledger.log_bytes, rows, error));
        gt_text_free(rows);
    }
    return GT_OK;
}

static gt_status save(training *state, gt_error *error) {
    GT_TRY(gt_job_keep(&state->job, best_start(state)->best, error));
    if (state->checkpoint) {
        GT_TRY(gt_run_save(&state->job.run, "checkpoint.json", state->checkpoint, error));
        json_decref(state->checkpoint);
        state->checkpoint = NULL;
    }
    return GT_OK;
}

static gt_status take_checkpoint(training *state, gt_error *error) {
    if (!state->job.run.folder) {
        return GT_OK;
    }
    gt_run_totals ledger = state->ledger;
    ledger.seconds += gt_seconds() - state->job.began;
    json_decref(state->checkpoint);
    state->checkpoint = gt_checkpoint_take(state->starts, state->count, &ledger);
    return state->checkpoint ? GT_OK : GT_NO_MEMORY(error);
}

static gt_status play_round(void *context, int index, gt_error *error) {
    gt_ppo *start = &((gt_ppo *)context)[index];
    return gt_ppo_finished(start) ? GT_OK : gt_ppo_round(start, error);
}

static bool all_finished(const training *state) {
    bool finished = true;
    for (int index = 0; index < state->count; index++) {
        finished &= gt_ppo_finished(&state->starts[index]);
    }
    return finished;
}

static void begin_stage(training *state) {
    const int limit = state->job.settings.ppo.max_episodes;
    int64_t done = 0;
    for (int index = 0; index < state->count; index++) {
        done += limit > 0 ? state->starts[index].episodes : state->starts[index].steps;
    }
    gt_monitor_begin(&state->job.monitor, "training", limit > 0 ? "episodes" : "steps", done,
                     state->count * (limit > 0 ? limit : state->plan.budget));
}

static gt_status learn(training *state, gt_error *error) {
    state->plan.budget = (state->job.settings.steps - state->ledger.pilot_ppo_steps) / state->count;
    begin_stage(state);
    double saved_at = gt_seconds();
    while (!all_finished(state)) {
        GT_TRY(gt_parallel(start_threads(state), state->count, play_round, state->starts,
                           &state->job.monitor, error));
        GT_TRY(write_logs(state, error));
        GT_TRY(take_checkpoint(state, error));
        if (gt_seconds() - saved_at >= SECONDS_BETWEEN_SAVES) {
            GT_TRY(save(state, error));
            saved_at = gt_seconds();
        }
    }
    return save(state, error);
}

/* Keeps what a run that stopped has learnt, and adds to the message what was kept. */
static void salvage(training *state, gt_error *error) {
    const gt_run *run = &state->job.run;
    if (!run->folder) {
        return;
    }
    /* A resumed run repeats its last round, so until that ends the folder may be ahead of it. */
    bool kept = run->resuming && gt_path_exists(gt_path_join(run->folder, "model.json").text);
    bool learnt = state->checkpoint || (!kept && (best_start(state)->steps > 0 || !run->config));
    gt_error trouble;
    gt_status saved = learnt ? save(state, &trouble) : GT_OK;
    if (learnt && saved == GT_OK) {
        write_logs(state, NULL);
    }
    if (error && saved != GT_OK && strcmp(error->message, trouble.message) != 0) {
        gt_error_set(error, "%s\nSaving failed too: %s", error->message, trouble.message);
    } else if (error && saved == GT_OK && (kept || best_start(state)->steps > 0)) {
        gt_error_set(error,
                     "%s\nThe best model so far is in %s. Go on with --resume, or with --init and "
                     "other settings.",
                     error->message, run->folder);
    }
}

/* Takes over `more`, which may be NULL. */
static gt_status report(training *state, json_t *more, json_int_t steps, gt_error *error) {
    gt_job *job = &state->job;
    gt_score score;
    gt_status status = gt_score_model(job->model, (gt_mode)job->settings.inference.mode, state->env,
                                      &(gt_episode_plan){.first_seed = job->settings.seed,
                                                         .episodes = job->settings.episodes,
                                                         .monitor = &job->monitor},
                                      &score, error);
    if (status != GT_OK) {
        json_decref(more);
        return status;
    }
    json_int_t ppo_steps = state->ledger.pilot_ppo_steps;
    steps += state->ledger.pilot_steps + state->calibration_steps + score.steps;
    for (int index = 0; index < state->count; index++) {
        ppo_steps += state->starts[index].steps;
        steps += state->starts[index].steps + state->starts[index].other_steps;
    }
    json_t *values = gt_json_merge(gt_score_to_json(&score, state->env),
                                   json_pack("{sI sI}", "steps", steps, "ppo_steps", ppo_steps));
    return gt_job_report(job, more ? gt_json_merge(values, more) : values, state->ledger.seconds,
                         error);
}

static gt_status finish(training *state, gt_error *error) {
    gt_job *job = &state->job;
    json_t *values = NULL;
    int64_t steps = 0;
    gt_status status = job->settings.harden.level == GT_HARDEN_NONE
                           ? GT_OK
                           : gt_harden_from_self(job, GT_MIN(HARDENING_STEPS, job->settings.steps),
                                                 &values, &steps, error);
    if (status != GT_OK) {
        json_decref(values);
        return status;
    }
    return report(state, values, steps, error);
}

/* Softened rules take their scales from the states that the rules themselves visit. */
static gt_status calibrate(training *state, gt_error *error) {
    gt_job *job = &state->job;
    gt_teacher *teacher = NULL;
    GT_TRY(gt_model_as_teacher(job->softened, "the rules", &teacher, error));
    gt_samples states = gt_samples_for(state->env, teacher);
    gt_random random = {(uint64_t)job->settings.seed};
    gt_status status = gt_demonstrate_steps(
        &(gt_demonstration){state->env, teacher, NULL, &job->monitor},
        gt_random_episode_seed(&random), CALIBRATION_STEPS, &states, &(gt_score){0}, error);
    status = status == GT_OK ? gt_soften_calibrate(job->start, &states, error) : status;
    state->calibration_steps = states.count;
    gt_samples_free(&states);
    gt_teacher_close(teacher);
    return status;
}

static gt_status run(training *state, gt_error *error) {
    gt_job *job = &state->job;
    GT_TRY(check_settings(&job->settings, error));
    GT_TRY(gt_job_build(job, &state->env->spaces, error));
    GT_TRY(job->softened ? calibrate(state, error) : GT_OK);
    GT_TRY(open_starts(state, error));
    GT_TRY(gt_job_begin(job, error));
    GT_TRY(begin(state, error));
    gt_status status = learn(state, error);
    status = status == GT_OK ? finish(state, error) : status;
    if (status != GT_OK) {
        salvage(state, error);
    }
    return status;
}

gt_status gt_train(gt_env *env, const gt_options *options, gt_model **model, gt_result **result,
                   gt_error *error) {
    training state = {.env = env};
    gt_job *job = &state.job;
    gt_status status = gt_job_open(job, GT_TRAIN, options, env, error);
    if (status == GT_OK && !job->values) {
        status = run(&state, error);
    }
    for (int index = 0; index < state.count; index++) {
        gt_ppo_close(&state.starts[index]);
    }
    json_decref(state.checkpoint);
    gt_arena_free(&state.arena);

    gt_text summary = {0};
    gt_text_add(&summary, "PPO learnt from %.0f steps, of %.0f in all\n",
                gt_json_get_number(job->values, "ppo_steps"),
                gt_json_get_number(job->values, "steps"));
    gt_harden_describe(job->values, &summary);
    gt_score_describe(job->values, &summary);
    return gt_job_close(job, status, &summary, model, result, error);
}
