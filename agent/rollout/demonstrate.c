#include "rollout/demonstrate.h"
#include "policy/actor.h"

#include <string.h>

enum { FIRST_EPISODES = 10 };

typedef struct {
    const gt_demonstration *show;
    gt_samples *samples;
    gt_actor driver;
    gt_random random;
    bool counts_steps;
    /* Of the slots that play, side by side. */
    float *observations, *actions, *scores;
} session;

gt_samples gt_samples_for(const gt_env *env, const gt_teacher *teacher) {
    return gt_samples_empty(env->spaces.observation_count,
                            teacher->def.scores == GT_NO_SCORES && !env->spaces.continuous
                                ? 0
                                : env->spaces.action_count);
}

static gt_status keep(session *state, int row, int episode, gt_error *error) {
    const gt_spaces *spaces = &state->show->env->spaces;
    gt_samples *samples = state->samples;
    const int inputs = samples->inputs;
    float *sample = NULL;
    GT_TRY(gt_samples_add(samples, &sample, error));
    memcpy(sample, &state->observations[row * inputs], (size_t)inputs * sizeof *sample);

    sample[inputs + GT_SAMPLE_EPISODE] = (float)(samples->episodes + episode);
    memcpy(&sample[inputs + GT_SAMPLE_SCORES], &state->scores[row * spaces->action_count],
           (size_t)(samples->width - inputs - GT_SAMPLE_SCORES) * sizeof *sample);
    gt_sample_set_action(spaces, sample, &state->actions[row * gt_action_width(spaces)]);
    return GT_OK;
}

static gt_status act(void *context, gt_vector *vector, gt_slot_positions positions,
                     gt_error *error) {
    session *state = context;
    const gt_spaces *spaces = &vector->env->spaces;
    const int inputs = spaces->observation_count;
    const int width = gt_action_width(spaces);
    int count = 0;
    for (int slot = 0; slot < vector->slots; slot++) {
        if (positions.episodes[slot] >= 0) {
            memcpy(&state->observations[count++ * inputs],
                   &vector->step.observations[slot * inputs], (size_t)inputs * sizeof(float));
        }
    }
    GT_TRY(gt_teacher_ask(state->show->teacher, spaces, state->observations, count, state->actions,
                          state->scores, error));
    for (int slot = 0, row = 0; slot < vector->slots; slot++) {
        if (positions.episodes[slot] >= 0) {
            GT_TRY(state->samples ? keep(state, row, positions.episodes[slot], error) : GT_OK);
            memcpy(&vector->actions[slot * width], &state->actions[row++ * width],
                   (size_t)width * sizeof(float));
        }
    }
    GT_TRY(state->show->driver ? gt_act_with_actor(&state->driver, vector, positions, error)
                               : GT_OK);
    for (int slot = 0; state->show->noise > 0 && slot < vector->slots; slot++) {
        if (gt_random_uniform(&state->random) < state->show->noise) {
            gt_action_draw(spaces, &state->random, &vector->actions[slot * width]);
        }
    }
    return gt_monitor_advance(state->show->monitor, state->counts_steps ? count : 0, error);
}

static gt_status play(const gt_demonstration *show, const gt_episode_plan *match,
                      gt_samples *samples, gt_score *score, gt_error *error) {
    if (samples && match->episodes > GT_MAX_EPISODES - samples->episodes) {
        return GT_REFUSE(error, "that is over %d episodes; ask for fewer", GT_MAX_EPISODES);
    }
    const gt_spaces *spaces = &show->env->spaces;
    gt_arena arena = {0};
    session state = {
        .show = show,
        .samples = samples,
        .random = {(uint64_t)match->first_seed},
        .counts_steps = !match->counts_episodes,
        .observations = GT_NEW(&arena, float, GT_PLAY_SLOTS * spaces->observation_count),
        .actions = GT_NEW(&arena, float, GT_PLAY_SLOTS *gt_action_width(spaces)),
        .scores = GT_NEW(&arena, float, GT_PLAY_SLOTS * spaces->action_count),
    };
    gt_status status = show->driver ? gt_actor_open(&state.driver, show->driver, GT_MODE_OWN,
                                                    GT_PLAY_SLOTS, &arena, error)
                                    : gt_arena_check(&arena, error);
    status = status == GT_OK ? gt_play_alone(show->env, match, act, &state, score, error) : status;
    if (samples) {
        samples->episodes += match->episodes;
    }
    gt_arena_free(&arena);
    return status;
}

gt_status gt_demonstrate(const gt_demonstration *show, int64_t first_seed, int episodes,
                         gt_samples *samples, gt_score *score, gt_error *error) {
    return play(show, &(gt_episode_plan){first_seed, episodes, show->monitor, true}, samples, score,
                error);
}

gt_status gt_demonstrate_steps(const gt_demonstration *show, int64_t first_seed, int64_t steps,
                               gt_samples *samples, gt_score *total, gt_error *error) {
    *total = (gt_score){.least = INFINITY, .greatest = -INFINITY};
    gt_episode_plan match = {first_seed, FIRST_EPISODES, show->monitor, false};
    for (int64_t done = 0, played = 0; done < steps;) {
        gt_score score;
        GT_TRY(play(show, &match, samples, &score, error));
        gt_score_merge(total, &score);
        done += score.steps;
        played += match.episodes;
        /* The mean length so far says how many are left, but is trusted only so far. */
        double left = ceil((double)(steps - done) * (double)played / (double)done);
        match.first_seed = first_seed + played;
        match.episodes = (int)fmin(left, 10.0 * (double)played);
    }
    return GT_OK;
}
