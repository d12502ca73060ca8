#include "commands/normalization_run.h"

#include "config/defaults.h"
#include "policy/actor.h"
#include "rollout/play.h"
#include "rollout/task_survey.h"

/* The states come from this many episodes. A short run gets fewer: one for each STEPS_PER_EPISODE
 * of its steps. */
enum { MAX_EPISODES = 3000, STEPS_PER_EPISODE = 500 };

/* The most that --threads accepts. A machine may have more cores. */
enum { MAX_THREADS = 256 };

/* An actor that measures the observations that it acts on. */
typedef struct {
    gt_actor actor;
    gt_moments *moments; /* [observation_count] */
} measuring_actor;

/* A gt_act_callback. */
static gt_status measure_and_act(void *context, gt_vector *vector, gt_slot_positions positions,
                                 gt_error *error) {
    measuring_actor *measurer = context;
    const int inputs = vector->env->spaces.observation_count;
    for (int slot = 0; slot < vector->slots; slot++) {
        if (gt_slot_is_playing(positions, slot)) {
            const float *observation = &vector->step.observations[slot * inputs];
            gt_moments_add_rows(measurer->moments, observation, 1, inputs);
        }
    }
    return gt_act_with_actor(&measurer->actor, vector, positions, error);
}

static gt_status set_options(gt_options *options, const gt_env *env, const gt_settings *settings,
                             gt_error *error) {
    gt_settings defaults;
    const gt_task_traits task = gt_task_describe(env);
    GT_TRY(gt_defaults_read(&defaults, GT_TRAIN, "cdt", &task, error));
    const int64_t steps = GT_MIN(defaults.steps, (settings->steps + 1) / 2);
    const int envs = (int)GT_MIN(defaults.ppo.envs, settings->steps / 2);
    const int threads = GT_MIN(settings->threads, MAX_THREADS);

    char pairs[160];
    gt_format(pairs, sizeof pairs, "seed=%lld steps=%lld threads=%d episodes=1 envs=%d harden=none",
              (long long)settings->seed, (long long)steps, threads, envs);
    gt_options_on_progress(options, settings->listener.callback, settings->listener.user);
    return gt_options_set_defaults(options, pairs, error);
}

static gt_status train_policy(gt_train_function train, gt_env *env, const gt_settings *settings,
                              gt_model **trained, gt_run_totals *totals, gt_error *error) {
    gt_options *options = NULL;
    gt_result *result = NULL;
    GT_TRY(gt_options_copy(NULL, GT_TRAIN, &options, error));
    gt_status status = set_options(options, env, settings, error);
    if (status == GT_OK) {
        status = train(env, options, trained, &result, error);
    }
    if (status == GT_OK) {
        totals->normalization_ppo_steps = (int64_t)gt_result_number(result, "ppo_steps");
        totals->normalization_steps = (int64_t)gt_result_number(result, "steps");
    }
    gt_result_free(result);
    gt_options_free(options);
    return gt_error_at(status, "training the policy that --normalize fixed measures", error);
}

/* Plays `trained`, and fits the normalisation of `model` to the states that it visits. */
static gt_status measure_states(const gt_env *env, const gt_settings *settings, gt_monitor *monitor,
                                const gt_model *trained, gt_model *model, gt_run_totals *totals,
                                gt_arena *arena, gt_error *error) {
    measuring_actor measurer = {
        .moments = GT_NEW(arena, gt_moments, env->spaces.observation_count),
    };
    GT_TRY(gt_actor_open(&measurer.actor, trained, GT_MODE_DEFAULT, GT_PLAY_SLOTS, arena, error));

    gt_random random = {(uint64_t)settings->seed};
    const gt_episode_plan plan = {
        .first_seed = gt_random_episode_seed(&random),
        .episodes = (int)GT_MIN(MAX_EPISODES, 1 + settings->steps / STEPS_PER_EPISODE),
        .monitor = monitor,
        .counts_episodes = true,
    };
    gt_score score;
    gt_monitor_begin(monitor, "measuring", "episodes", 0, plan.episodes);
    GT_TRY(gt_play_alone(env, &plan, measure_and_act, &measurer, &score, error));
    totals->normalization_steps += score.steps;
    gt_model_fit_normalization(model, measurer.moments);
    return GT_OK;
}

gt_status gt_normalization_run(gt_train_function train, gt_env *env, const gt_settings *settings,
                               gt_monitor *monitor, gt_model *model, gt_run_totals *totals,
                               gt_error *error) {
    gt_model *trained = NULL;
    GT_TRY(train_policy(train, env, settings, &trained, totals, error));
    gt_arena arena = {0};
    const gt_status status =
        measure_states(env, settings, monitor, trained, model, totals, &arena, error);
    gt_arena_free(&arena);
    gt_model_free(trained);
    return status;
}
