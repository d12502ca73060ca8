#include "rollout/play.h"

#include "policy/actor.h"

/* An episode that reaches this length is taken for one that never ends. */
enum { MAX_EPISODE_STEPS = 100000 };

/* The monitor reads the clock, which takes as long as a native task's step. */
enum { NATIVE_STEPS_PER_REPORT = 16 };

typedef struct {
    gt_vector *vector;
    const gt_episode_plan *plan;
    gt_episode_share share;
    int *episodes;      /* [slots], as in gt_slot_positions */
    int *episode_steps; /* [slots], likewise */
    int64_t *seeds;     /* [slots], likewise */
    int *next_episodes; /* [slots] */
    double *returns;    /* [slots], of each one's episode so far */
    float *seen;        /* [slots][observation_count]: the observations with the plan's noise */
    int playing;        /* the slots that do not rest */
    int unreported;     /* the episodes that have ended since the monitor last heard */
    int64_t steps;      /* of the episodes that have ended */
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

/* Notes that a slot has begun that episode. A slot resets itself when its episode ends, so it takes
 * its next one now, and gets that seed. */
static void begin_episode(episode_runner *runner, int slot, int episode) {
    runner->returns[slot] = 0;
    if (episode >= runner->plan->episodes) {
        runner->episodes[slot] = -1;
        runner->episode_steps[slot] = GT_SLOT_RESTS;
        return;
    }
    runner->playing++;
    runner->episodes[slot] = episode;
    runner->episode_steps[slot] = 0;
    runner->seeds[slot] = episode_seed(runner->plan, episode);
    runner->next_episodes[slot] = (*runner->share.next_episode)++;
    runner->vector->seeds[slot] = episode_seed(runner->plan, runner->next_episodes[slot]);
}

static bool is_worse(const gt_episode_outcome *outcome, const gt_episode_outcome *other) {
    if (outcome->total_reward != other->total_reward) {
        return outcome->total_reward < other->total_reward;
    }
    return outcome->seed < other->seed;
}

static void keep_if_among_worst(gt_score *score, const gt_episode_outcome *outcome) {
    if (score->worst_count < GT_WORST_EPISODES) {
        score->worst_count++;
    } else if (!is_worse(outcome, &score->worst[GT_WORST_EPISODES - 1])) {
        return;
    }
    int place = score->worst_count - 1;
    while (place > 0 && is_worse(outcome, &score->worst[place - 1])) {
        score->worst[place] = score->worst[place - 1];
        place--;
    }
    score->worst[place] = *outcome;
}

/* A `length` of 0 stands for no episode. */
static void keep_shortest_truncated(gt_score *score, int length) {
    if (length > 0 && (score->shortest_truncated == 0 || length < score->shortest_truncated)) {
        score->shortest_truncated = length;
    }
}

static void end_episode(episode_runner *runner, int slot) {
    const gt_episode_plan *plan = runner->plan;
    const int episode = runner->episodes[slot];
    const gt_episode_outcome outcome = {
        .seed = runner->seeds[slot],
        .total_reward = runner->returns[slot],
        .length = runner->episode_steps[slot],
        .terminated = (runner->vector->step.ends[slot] & GT_TERMINATED) != 0,
    };
    plan->returns[episode] = outcome.total_reward;
    if (plan->outcomes) {
        plan->outcomes[episode] = outcome;
    }
    if (runner->share.score) {
        runner->share.score->terminations += outcome.terminated ? 1 : 0;
        keep_shortest_truncated(runner->share.score, outcome.terminated ? 0 : outcome.length);
        keep_if_among_worst(runner->share.score, &outcome);
    }
    runner->steps += outcome.length;
    runner->playing--;
    runner->unreported++;
    begin_episode(runner, slot, runner->next_episodes[slot]);
}

static gt_status reset_slots(episode_runner *runner, gt_error *error) {
    gt_vector *vector = runner->vector;
    const int first = runner->share.first_episode;
    for (int slot = 0; slot < vector->slots; slot++) {
        vector->seeds[slot] = episode_seed(runner->plan, first + slot);
    }
    GT_TRY(gt_vector_reset(vector, error));
    for (int slot = 0; slot < vector->slots; slot++) {
        begin_episode(runner, slot, first + slot);
    }
    return GT_OK;
}

/* Adds the last step to each slot's episode. The loop has no branch, so it is vectorised. */
static void record_step(const episode_runner *runner) {
    const int slots = runner->vector->slots;
    const double *restrict rewards = runner->vector->step.rewards;
    double *restrict returns = runner->returns;
    int *restrict episode_steps = runner->episode_steps;
    for (int slot = 0; slot < slots; slot++) {
        returns[slot] += rewards[slot];
        episode_steps[slot] += episode_steps[slot] != GT_SLOT_RESTS ? 1 : 0;
    }
}

static void end_episodes(episode_runner *runner) {
    const gt_vector *vector = runner->vector;
    for (int slot = gt_vector_next_end(vector, 0); slot < vector->slots;
         slot = gt_vector_next_end(vector, slot + 1)) {
        if (runner->episodes[slot] >= 0) {
            end_episode(runner, slot);
        }
    }
}

static gt_status check_and_report(episode_runner *runner, gt_error *error) {
    for (int slot = 0; slot < runner->vector->slots; slot++) {
        if (runner->episode_steps[slot] >= MAX_EPISODE_STEPS) {
            return GT_FAIL(error,
                           "an episode of %s has not ended after %d steps; give it a limit with "
                           "--max-episode-steps",
                           runner->vector->env->def.id, MAX_EPISODE_STEPS);
        }
    }
    const int units = runner->plan->counts_episodes ? runner->unreported : 0;
    runner->unreported = 0;
    return gt_monitor_advance(runner->plan->monitor, units, error);
}

static void add_noise(const episode_runner *runner) {
    const gt_vector *vector = runner->vector;
    const gt_sensor_noise *noise = runner->plan->noise;
    for (int slot = 0; slot < vector->slots; slot++) {
        if (runner->episodes[slot] >= 0) {
            gt_sensor_noise_apply(noise, runner->seeds[slot], runner->episode_steps[slot],
                                  &vector->step.observations[slot * noise->inputs],
                                  &runner->seen[slot * noise->inputs]);
        }
    }
}

static gt_status choose_actions(const episode_runner *runner, gt_act_callback act, void *context,
                                gt_error *error) {
    const gt_episode_plan *plan = runner->plan;
    const gt_slot_positions positions = {
        .episodes = runner->episodes,
        .episode_steps = runner->episode_steps,
        .seeds = runner->seeds,
    };
    /* The policy gets a view of the vector, so that the task keeps its true observations. */
    gt_vector *vector = runner->vector;
    gt_vector noisy;
    if (plan->noise) {
        add_noise(runner);
        noisy = *vector;
        noisy.step.observations = runner->seen;
        vector = &noisy;
    }
    GT_TRY(act(context, vector, positions, error));
    if (plan->trace && !plan->trace->is_complete) {
        return gt_trace_add(plan->trace, vector, runner->episodes, error);
    }
    return GT_OK;
}

static gt_status run_episodes(episode_runner *runner, gt_act_callback act, void *context,
                              gt_error *error) {
    gt_vector *vector = runner->vector;
    const int steps_per_report = vector->env->def.concurrent ? NATIVE_STEPS_PER_REPORT : 1;
    GT_TRY(reset_slots(runner, error));
    while (runner->playing > 0) {
        for (int step = 0; step < steps_per_report && runner->playing > 0; step++) {
            GT_TRY(choose_actions(runner, act, context, error));
            GT_TRY(gt_vector_begin_step(vector, error));
            GT_TRY(gt_vector_finish_step(vector, error));
            record_step(runner);
            end_episodes(runner);
        }
        GT_TRY(check_and_report(runner, error));
    }
    return GT_OK;
}

gt_status gt_play_share(gt_vector *vector, const gt_episode_plan *plan, gt_episode_share share,
                        gt_act_callback act, void *context, int64_t *steps, gt_error *error) {
    gt_arena arena = {0};
    episode_runner runner = {
        .vector = vector,
        .plan = plan,
        .share = share,
        .episodes = GT_NEW(&arena, int, vector->slots),
        .episode_steps = GT_NEW(&arena, int, vector->slots),
        .seeds = GT_NEW(&arena, int64_t, vector->slots),
        .next_episodes = GT_NEW(&arena, int, vector->slots),
        .returns = GT_NEW(&arena, double, vector->slots),
    };
    if (plan->noise) {
        runner.seen = GT_NEW(&arena, float, (vector->slots * plan->noise->inputs));
    }
    gt_status status = gt_arena_check(&arena, error);
    if (status == GT_OK) {
        status = run_episodes(&runner, act, context, error);
    }
    *steps = runner.steps;
    gt_arena_free(&arena);
    return status;
}

gt_status gt_play(gt_vector *vector, const gt_episode_plan *plan, gt_act_callback act,
                  void *context, gt_score *score, gt_error *error) {
    gt_arena arena = {0};
    gt_episode_plan whole = *plan;
    if (!whole.returns) {
        whole.returns = GT_NEW(&arena, double, plan->episodes);
    }
    *score = gt_score_empty();
    gt_status status = gt_arena_check(&arena, error);
    if (status == GT_OK) {
        _Atomic int next_episode = vector->slots;
        const gt_episode_share all = {.next_episode = &next_episode, .score = score};
        status = gt_play_share(vector, &whole, all, act, context, &score->steps, error);
    }
    /* Returns are summed in the episodes' order, so that rounding does not depend on the slots. */
    for (int episode = 0; status == GT_OK && episode < plan->episodes; episode++) {
        gt_moments_add(&score->returns, whole.returns[episode]);
        score->min_return = fmin(score->min_return, whole.returns[episode]);
        score->max_return = fmax(score->max_return, whole.returns[episode]);
    }
    gt_arena_free(&arena);
    return status;
}

gt_status gt_act_with_actor(void *actor, gt_vector *vector, gt_slot_positions positions,
                            gt_error *error) {
    gt_actor_act_batch(actor, vector->slots, vector->step.observations, vector->step.allowed,
                       positions.episode_steps, vector->actions);
    if (!gt_actor_has_fault(actor)) {
        return GT_OK;
    }
    const int slot = ((const gt_actor *)actor)->fault_slot;
    const int inputs = vector->env->spaces.observation_count;
    return gt_actor_refuse_step(actor, positions.seeds[slot], positions.episode_steps[slot],
                                &vector->step.observations[slot * inputs], error);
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
    score->terminations += more->terminations;
    keep_shortest_truncated(score, more->shortest_truncated);
    for (int i = 0; i < more->worst_count; i++) {
        keep_if_among_worst(score, &more->worst[i]);
    }
}
