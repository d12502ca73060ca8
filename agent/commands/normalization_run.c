#include "commands/normalization_run.h"

#include "config/defaults.h"
#include "policy/actor.h"

#include <glasstree/train.h>

/* A short run gets fewer episodes: one for each STEPS_AN_EPISODE of its budget. */
enum { EPISODES = 3000, STEPS_AN_EPISODE = 500 };

typedef struct {
    gt_actor reader;
    gt_moments *observed;
} survey;

static gt_status watch(void *context, gt_vector *vector, gt_slot_positions positions,
                       gt_error *error) {
    survey *state = context;
    int inputs = vector->env->spaces.observation_count;
    for (int slot = 0; slot < vector->slots; slot++) {
        gt_moments_add_rows(state->observed, &vector->step.observations[slot * inputs],
                            positions.episodes[slot] >= 0, inputs);
    }
    return gt_act_with_actor(&state->reader, vector, positions, error);
}

static gt_status set_options(gt_options *options, const gt_env *env, const gt_settings *settings,
                             gt_error *error) {
    gt_settings own;
    char pairs[160];
    GT_TRY(gt_defaults_read(&own, GT_TRAIN, "cdt", env->def.id, error));
    gt_options_on_progress(options, settings->listener.callback, settings->listener.user);
    gt_format(pairs, sizeof pairs, "seed=%lld steps=%lld threads=%d episodes=1 envs=%d harden=none",
              (long long)settings->seed, (long long)GT_MIN(own.steps, (settings->steps + 1) / 2),
              GT_MIN(settings->threads, 256), (int)GT_MIN(own.ppo.envs, settings->steps / 2));
    return gt_options_suggest(options, pairs, error);
}

static gt_status train_pilot(gt_env *env, const gt_settings *settings, gt_model **pilot,
                             gt_run_totals *ledger, gt_error *error) {
    gt_options *options = NULL;
    gt_result *result = NULL;
    GT_TRY(gt_options_copy(NULL, GT_TRAIN, &options, error));
    gt_status status = set_options(options, env, settings, error);
    status = status == GT_OK ? gt_train(env, options, pilot, &result, error) : status;
    if (status == GT_OK) {
        ledger->pilot_ppo_steps = (int64_t)gt_result_number(result, "ppo_steps");
        ledger->pilot_steps = (int64_t)gt_result_number(result, "steps");
    }
    gt_result_free(result);
    gt_options_free(options);
    return gt_error_at(status, "training the policy that --normalize fixed measures", error);
}

static gt_status measure(const gt_env *env, const gt_settings *settings, gt_monitor *monitor,
                         const gt_model *pilot, gt_model *model, gt_run_totals *ledger,
                         gt_arena *arena, gt_error *error) {
    const int inputs = env->spaces.observation_count;
    survey state = {.observed = GT_NEW(arena, gt_moments, inputs)};
    GT_TRY(gt_actor_open(&state.reader, pilot, GT_MODE_OWN, GT_PLAY_SLOTS, arena, error));

    gt_random random = {(uint64_t)settings->seed};
    int episodes = (int)GT_MIN(EPISODES, 1 + settings->steps / STEPS_AN_EPISODE);
    gt_episode_plan match = {gt_random_episode_seed(&random), episodes, monitor, true};
    gt_score score;
    gt_monitor_begin(monitor, "measuring", "episodes", 0, episodes);
    GT_TRY(gt_play_alone(env, &match, watch, &state, &score, error));
    ledger->pilot_steps += score.steps;
    gt_model_fit_normalization(model, state.observed);
    return GT_OK;
}

gt_status gt_normalization_run(gt_env *env, const gt_settings *settings, gt_monitor *monitor,
                               gt_model *model, gt_run_totals *ledger, gt_error *error) {
    gt_model *pilot = NULL;
    gt_arena arena = {0};
    GT_TRY(train_pilot(env, settings, &pilot, ledger, error));
    gt_status status = measure(env, settings, monitor, pilot, model, ledger, &arena, error);
    gt_arena_free(&arena);
    gt_model_free(pilot);
    return status;
}
