#include "rollout/play.h"

#include "policy/actor.h"

/* An episode that reaches this length is taken for one that never ends. */
enum { MAX_EPISODE_STEPS = 100000 };

typedef struct {
    gt_vector *vector;
    const gt_episode_plan *plan;
    int *episodes;      /* [slots], as in gt_slot_positions */
    int *episode_steps; /* [slots], likewise */
    double *returns;    /* [episodes] */
} episode_runner;

/* For an episode past the plan's last, this is the seed that makes a slot rest. */
static int64_t episode_seed(const gt_episode_plan *plan, int episode) {
    if (episode >= plan->episodes) {
        return GT_REST;
    }
    const int index = episode / (1 + plan->repeats);
    if (plan->seeds) {
        return plan->seeds[index];
    }
    return plan->first_seed + index;
}

/* Notes that a slot has begun that episode. A slot resets itself when its episode ends, so it gets
 * the seed of its next one now. */
static void begin_episode(episode_runner *runner, int slot, int episode) {
    if (episode < runner->plan->episodes) {
        runner->episodes[slot] = episode;
        runner->episode_steps[slot] = 0;
    } else {
        runner->episodes[slot] = -1;
        runner->episode_steps[slot] = GT_SLOT_RESTS;
    }
    runner->vector->seeds[slot] = episode_seed(runner->plan, episode + runner->vector->slots);
}

static gt_status reset_slots(episode_runner *runner, gt_error *error) {
    gt_vector *vector = runner->vector;
    for (int slot = 0; slot < vector->slots; slot++) {
        vector->seeds[slot] = episode_seed(runner->plan, slot);
    }
    GT_TRY(gt_vector_reset(vector, error));
    for (int slot = 0; slot < vector->slots; slot++) {
        begin_episode(runner, slot, slot);
    }
    return GT_OK;
}

/* Adds the last step to each slot's episode, and the episodes that it ended to `ended`. */
static gt_status record_step(episode_runner *runner, gt_score *score, int *ended, gt_error *error) {
    const gt_vector *vector = runner->vector;
    for (int slot = 0; slot < vector->slots; slot++) {
        const int episode = runner->episodes[slot];
        if (episode < 0) {
            continue;
        }
        score->steps++;
        runner->returns[episode] += vector->step.rewards[slot];
        if (vector->step.ends[slot]) {
            begin_episode(runner, slot, episode + vector->slots);
            *ended += 1;
            continue;
        }
        runner->episode_steps[slot]++;
        if (runner->episode_steps[slot] == MAX_EPISODE_STEPS) {
            return GT_FAIL(error,
                           "an episode of %s has not ended after %d steps; give it a limit with "
                           "--max-episode-steps",
                           vector->env->def.id, MAX_EPISODE_STEPS);
        }
    }
    return GT_OK;
}

static gt_status run_episodes(episode_runner *runner, gt_act_callback act, void *context,
                              gt_score *score, gt_error *error) {
    gt_vector *vector = runner->vector;
    const gt_episode_plan *plan = runner->plan;
    const gt_slot_positions positions = {
        .episodes = runner->episodes,
        .episode_steps = runner->episode_steps,
    };
    GT_TRY(reset_slots(runner, error));
    int unfinished = plan->episodes;
    while (unfinished > 0) {
        int ended = 0;
        GT_TRY(act(context, vector, positions, error));
        GT_TRY(gt_vector_begin_step(vector, error));
        GT_TRY(gt_vector_finish_step(vector, error));
        GT_TRY(record_step(runner, score, &ended, error));
        GT_TRY(gt_monitor_advance(plan->monitor, plan->counts_episodes ? ended : 0, error));
        unfinished -= ended;
    }

    /* Returns are summed in the episodes' order, so that rounding does not depend on the slots. */
    for (int episode = 0; episode < plan->episodes; episode++) {
        gt_moments_add(&score->returns, runner->returns[episode]);
        score->min_return = fmin(score->min_return, runner->returns[episode]);
        score->max_return = fmax(score->max_return, runner->returns[episode]);
    }
    return GT_OK;
}

gt_status gt_play(gt_vector *vector, const gt_episode_plan *plan, gt_act_callback act,
                  void *context, gt_score *score, gt_error *error) {
    gt_arena arena = {0};
    episode_runner runner = {
        .vector = vector,
        .plan = plan,
        .episodes = GT_NEW(&arena, int, vector->slots),
        .episode_steps = GT_NEW(&arena, int, vector->slots),
        .returns = plan->returns,
    };
    if (!runner.returns) {
        runner.returns = GT_NEW(&arena, double, plan->episodes);
    }
    *score = gt_score_empty();
    gt_status status = gt_arena_check(&arena, error);
    if (status == GT_OK) {
        status = run_episodes(&runner, act, context, score, error);
    }
    gt_arena_free(&arena);
    return status;
}

gt_status gt_act_with_actor(void *actor, gt_vector *vector, gt_slot_positions positions,
                            gt_error *error) {
    (void)error;
    gt_actor_act_batch(actor, vector->slots, vector->step.observations, vector->step.allowed,
                       positions.episode_steps, vector->actions);
    return GT_OK;
}

gt_status gt_play_model(gt_vector *vector, const gt_episode_plan *plan, const gt_model *model,
                        gt_mode mode, gt_score *score, gt_error *error) {
    gt_arena arena = {0};
    gt_actor actor;
    gt_status status = gt_actor_open(&actor, model, mode, vector->slots, &arena, error);
    if (status == GT_OK) {
        status = gt_play(vector, plan, gt_act_with_actor, &actor, score, error);
    }
    gt_arena_free(&arena);
    return status;
}

gt_status gt_play_alone(const gt_env *env, const gt_episode_plan *plan, gt_act_callback act,
                        void *context, gt_score *score, gt_error *error) {
    const int slots = gt_env_play_slots(env, GT_MIN(plan->episodes, GT_PLAY_SLOTS));
    gt_arena arena = {0};
    gt_vector vector;
    gt_status status = gt_vector_open(&vector, env, slots, &arena, error);
    if (status == GT_OK) {
        status = gt_play(&vector, plan, act, context, score, error);
    }
    gt_vector_close(&vector);
    gt_arena_free(&arena);
    return status;
}

void gt_score_merge(gt_score *score, const gt_score *more) {
    gt_moments_merge(&score->returns, &more->returns);
    score->min_return = fmin(score->min_return, more->min_return);
    score->max_return = fmax(score->max_return, more->max_return);
    score->steps += more->steps;
}
