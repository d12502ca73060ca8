#include "rollout/play.h"
#include "policy/actor.h"

enum { LONGEST_EPISODE = 100000 };

typedef struct {
    gt_vector *vector;
    const gt_episode_plan *match;
    int *episodes;   /* [slots] */
    int *lengths;    /* [slots] */
    double *returns; /* [episodes] */
} game;

static int64_t seed_of(const gt_episode_plan *match, int episode) {
    const int index = episode / (1 + match->repeats);
    return episode >= match->episodes ? GT_REST
           : match->seeds             ? match->seeds[index]
                                      : match->first_seed + index;
}

static void seat(game *state, int slot, int episode) {
    state->episodes[slot] = episode < state->match->episodes ? episode : -1;
    state->lengths[slot] = episode < state->match->episodes ? 0 : GT_SLOT_RESTS;
    state->vector->seeds[slot] = seed_of(state->match, episode + state->vector->slots);
}

/* Books one step of every slot, and counts the episodes that it ended. */
static gt_status book(game *state, gt_score *score, int *ended, gt_error *error) {
    gt_vector *vector = state->vector;
    for (int slot = 0; slot < vector->slots; slot++) {
        int episode = state->episodes[slot];
        if (episode < 0) {
            continue;
        }
        score->steps++;
        state->returns[episode] += vector->step.rewards[slot];
        if (vector->step.ends[slot]) {
            seat(state, slot, episode + vector->slots);
            ++*ended;
        } else if (++state->lengths[slot] == LONGEST_EPISODE) {
            return GT_FAIL(error,
                           "an episode of %s has not ended after %d steps; give it a limit with "
                           "--max-episode-steps",
                           vector->env->def.id, LONGEST_EPISODE);
        }
    }
    return GT_OK;
}

static gt_status run(game *state, gt_act_callback actor, void *context, gt_score *score,
                     gt_error *error) {
    gt_vector *vector = state->vector;
    const gt_episode_plan *match = state->match;
    for (int slot = 0; slot < vector->slots; slot++) {
        vector->seeds[slot] = seed_of(match, slot);
    }
    GT_TRY(gt_vector_reset(vector, error));
    for (int slot = 0; slot < vector->slots; slot++) {
        seat(state, slot, slot);
    }
    for (int left = match->episodes; left > 0;) {
        int ended = 0;
        GT_TRY(
            actor(context, vector,
                  (gt_slot_positions){.episodes = state->episodes, .episode_steps = state->lengths},
                  error));
        GT_TRY(gt_vector_begin_step(vector, error));
        GT_TRY(gt_vector_finish_step(vector, error));
        GT_TRY(book(state, score, &ended, error));
        GT_TRY(gt_monitor_advance(match->monitor, match->counts_episodes ? ended : 0, error));
        left -= ended;
    }
    for (int episode = 0; episode < match->episodes; episode++) {
        gt_moments_add(&score->returns, state->returns[episode]);
        score->least = fmin(score->least, state->returns[episode]);
        score->greatest = fmax(score->greatest, state->returns[episode]);
    }
    return GT_OK;
}

gt_status gt_play(gt_vector *vector, const gt_episode_plan *match, gt_act_callback actor,
                  void *context, gt_score *score, gt_error *error) {
    gt_arena arena = {0};
    game state = {
        .vector = vector,
        .match = match,
        .episodes = GT_NEW(&arena, int, vector->slots),
        .lengths = GT_NEW(&arena, int, vector->slots),
        .returns = match->returns ? match->returns : GT_NEW(&arena, double, match->episodes),
    };
    *score = (gt_score){.least = INFINITY, .greatest = -INFINITY};
    gt_status status = gt_arena_check(&arena, error);
    status = status == GT_OK ? run(&state, actor, context, score, error) : status;
    gt_arena_free(&arena);
    return status;
}

gt_status gt_act_with_actor(void *actor, gt_vector *vector, gt_slot_positions positions,
                            gt_error *error) {
    (void)error;
    gt_actor_act_batch(actor, vector->slots, vector->step.observations, positions.episode_steps,
                       vector->actions);
    return GT_OK;
}

gt_status gt_play_model(gt_vector *vector, const gt_episode_plan *match, const gt_model *model,
                        gt_mode mode, gt_score *score, gt_error *error) {
    gt_arena arena = {0};
    gt_actor reader;
    gt_status status = gt_actor_open(&reader, model, mode, vector->slots, &arena, error);
    if (status == GT_OK) {
        status = gt_play(vector, match, gt_act_with_actor, &reader, score, error);
    }
    gt_arena_free(&arena);
    return status;
}

gt_status gt_play_alone(const gt_env *env, const gt_episode_plan *match, gt_act_callback actor,
                        void *context, gt_score *score, gt_error *error) {
    gt_arena arena = {0};
    gt_vector vector;
    gt_status status =
        gt_vector_open(&vector, env, GT_MIN(match->episodes, GT_PLAY_SLOTS), &arena, error);
    status = status == GT_OK ? gt_play(&vector, match, actor, context, score, error) : status;
    gt_vector_close(&vector);
    gt_arena_free(&arena);
    return status;
}

void gt_score_merge(gt_score *score, const gt_score *more) {
    gt_moments_merge(&score->returns, &more->returns);
    score->least = fmin(score->least, more->least);
    score->greatest = fmax(score->greatest, more->greatest);
    score->steps += more->steps;
}
