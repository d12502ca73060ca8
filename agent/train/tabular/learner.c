#include "train/tabular/learner.h"

#include "rollout/play.h"

/* The first round has this many steps, and each later one as many as all before it. */
enum { FIRST_ROUND_STEPS = 8192 };

/* A step of the task pays for reading this many pairs and outcomes, in each of the two plans. */
enum { WORK_PER_STEP = 300 };

/* How often each action within reach is to be tried. */
enum { MIN_TRIES = 10, MIN_STOCHASTIC_TRIES = 100 };

/* The share of the steps that explore, before and after that. */
static const double EARLY_EXPLORING_SHARE = 0.7;
static const double LATE_EXPLORING_SHARE = 0.15;

/* Rules may do anything where no episode gets to, so nearly all starts must have been seen. */
static const double MAX_UNSEEN_START_SHARE = 0.0005;

/* The noise on a Q-value, in standard errors. */
static const double NOISE = 2;

/* A round has changed nothing if it gains less than this share of the return's standard deviation.
 * Short episodes are mostly luck, so it is less for them. */
static const double NEGLIGIBLE_GAIN = 0.008;

/* A policy does not know the time. So the one for the highest return within a time limit is sought
 * among the best ones for several discounts. Each is given as 1 / (1 - gamma), in horizons. */
static const double LOOKAHEADS[] = {0.125, 0.5, 1.5, 4, 16};

typedef struct {
    gt_random random;
    int state;
    int action;
    int length;
    double episode_return;
    bool explores;
} learner_slot;

typedef struct {
    const gt_tabular_plan *plan;
    gt_tabular_result *result;
    gt_mdp *mdp;
    gt_planner planner;
    gt_vector vector;
    learner_slot *slots;

    /* The plans that the slots follow. Each array is [states][actions]. */
    double lookahead;
    double *q, *errors;
    double *novelty_ahead;
    double novelty;                                  /* that an episode can expect to reach */
    int64_t next_return_plan, next_exploration_plan; /* in steps */

    double steps_to_explore; /* by which exploring is behind its share */

    int *candidate;              /* [states] */
    gt_moments returns, lengths; /* of this round's episodes that did not explore */
} tabular_learner;

static double discount(const gt_mdp *mdp, double lookahead) {
    return 1 - 1 / (1 + lookahead * gt_mdp_horizon(mdp));
}

static bool has_tried_enough(const tabular_learner *learner) {
    const int tries = learner->mdp->is_stochastic ? MIN_STOCHASTIC_TRIES : MIN_TRIES;
    return learner->novelty <= gt_novelty(tries);
}

/* The step at which the work since the last call is paid for. */
static int64_t charge_work(tabular_learner *learner) {
    const int64_t steps = learner->planner.work / WORK_PER_STEP;
    learner->planner.work = 0;
    return learner->result->steps + steps;
}

static void refresh_plans(tabular_learner *learner) {
    if (learner->result->steps >= learner->next_exploration_plan) {
        learner->novelty = gt_plan_exploration(&learner->planner, learner->novelty_ahead);
        learner->next_exploration_plan = charge_work(learner);
    }
    if (learner->result->steps >= learner->next_return_plan) {
        gt_plan_returns(&learner->planner, discount(learner->mdp, learner->lookahead), learner->q,
                        learner->errors);
        learner->next_return_plan = charge_work(learner);
    }
}

/* How much a slot wants an action. One that was never tried comes first. */
static double preference(const tabular_learner *learner, learner_slot *slot, int action) {
    const int index = slot->state * learner->mdp->actions + action;
    const double tries = learner->mdp->pairs[index].tries;
    if (tries == 0) {
        return INFINITY;
    }
    if (slot->explores) {
        return fmax(gt_novelty(tries), learner->novelty_ahead[index]);
    }
    return learner->q[index] + NOISE * learner->errors[index] * gt_random_normal(&slot->random);
}

/* Ties are broken at random. */
static void choose_action(tabular_learner *learner, int index) {
    learner_slot *slot = &learner->slots[index];
    const uint8_t *allowed = gt_vector_allowed(&learner->vector, index);
    double best = -INFINITY;
    uint32_t ties = 0;
    for (int action = 0; action < learner->mdp->actions; action++) {
        gt_pair *pair = &gt_mdp_pairs(learner->mdp, slot->state)[action];
        if (allowed && !allowed[action]) {
            if (pair->is_allowed) {
                learner->mdp->has_varying_masks = true;
            }
            continue;
        }
        pair->is_allowed = true;
        const double wanted = preference(learner, slot, action);
        if (wanted > best) {
            best = wanted;
            ties = 0;
        }
        if (wanted == best && gt_random_below(&slot->random, ++ties) == 0) {
            slot->action = action;
        }
    }
    learner->vector.actions[index] =
        (float)(learner->plan->env->spaces.action_start + slot->action);
}

/* observations: [slots][inputs] */
static int find_state(tabular_learner *learner, const float *observations, int slot) {
    gt_state_index *states = &learner->mdp->states;
    const int state = gt_state_index_add(states, &observations[slot * states->inputs]);
    if (state == GT_NO_STATE) {
        learner->result->has_overflowed = true;
        return 0;
    }
    return state;
}

static void begin_episode(tabular_learner *learner, int index) {
    learner_slot *slot = &learner->slots[index];
    *slot = (learner_slot){.random = slot->random,
                           .state = find_state(learner, learner->vector.step.observations, index)};
    slot->explores = learner->steps_to_explore > 0;
    gt_mdp_count_start(learner->mdp, slot->state);
    /* A slot resets itself when its episode ends, so it always holds the seed of the next one. */
    learner->vector.seeds[index] = gt_random_episode_seed(&slot->random);
}

static gt_status count_step(tabular_learner *learner, int index, gt_error *error) {
    const gt_step *step = &learner->vector.step;
    gt_mdp *mdp = learner->mdp;
    learner_slot *slot = &learner->slots[index];
    const uint8_t end = step->ends[index];
    int next = GT_NO_STATE;
    if (!(end & GT_TERMINATED)) {
        next = find_state(learner, end ? step->final_observations : step->observations, index);
    }
    GT_TRY(gt_mdp_count_step(mdp, slot->state, slot->action, step->rewards[index], next, error));
    slot->state = next;
    slot->length++;
    learner->steps_to_explore +=
        has_tried_enough(learner) ? LATE_EXPLORING_SHARE : EARLY_EXPLORING_SHARE;
    if (slot->explores) {
        learner->steps_to_explore--;
    }
    slot->episode_return += step->rewards[index];
    if (slot->length > mdp->longest_episode) {
        mdp->longest_episode = slot->length;
        mdp->longest_terminations = 0;
    }
    if ((end & GT_TERMINATED) && slot->length == mdp->longest_episode) {
        mdp->longest_terminations++;
    }
    if (end & GT_TRUNCATED) {
        mdp->time_limit = GT_MAX(mdp->time_limit, slot->length);
    }
    if (end && !slot->explores) {
        gt_moments_add(&learner->returns, slot->episode_return);
        gt_moments_add(&learner->lengths, slot->length);
    }
    if (end) {
        begin_episode(learner, index);
    }
    return GT_OK;
}

static gt_status take_step(tabular_learner *learner, gt_error *error) {
    gt_vector *vector = &learner->vector;
    for (int index = 0; index < vector->slots; index++) {
        choose_action(learner, index);
    }
    GT_TRY(gt_vector_begin_step(vector, error));
    refresh_plans(learner); /* Gymnasium's servers step meanwhile. */
    GT_TRY(gt_vector_finish_step(vector, error));
    for (int index = 0; index < vector->slots; index++) {
        GT_TRY(count_step(learner, index, error));
    }
    learner->result->steps += vector->slots;
    return gt_monitor_advance(learner->plan->monitor, vector->slots, error);
}

/* Sets the result's policy to the one with the best forecast. */
static gt_status choose_policy(tabular_learner *learner, gt_error *error) {
    gt_tabular_result *result = learner->result;
    const gt_mdp *mdp = learner->mdp;
    for (int i = 0; i < GT_COUNT(LOOKAHEADS); i++) {
        gt_plan_returns(&learner->planner, discount(mdp, LOOKAHEADS[i]), learner->q,
                        learner->errors);
        gt_greedy_policy(mdp, learner->q, learner->candidate);
        const gt_forecast forecast =
            gt_forecast_policy(&learner->planner, learner->candidate, NULL);
        if (i == 0 || forecast.mean > result->forecast.mean) {
            result->forecast = forecast;
            learner->lookahead = LOOKAHEADS[i];
            const size_t bytes = (size_t)(mdp->states.count * mdp->actions) * sizeof(double);
            memcpy(result->q, learner->q, bytes);
            memcpy(result->errors, learner->errors, bytes);
        }
        GT_TRY(gt_monitor_advance(learner->plan->monitor, 0, error));
    }
    gt_greedy_policy(mdp, result->q, result->policy);
    learner->novelty = gt_plan_exploration(&learner->planner, learner->novelty_ahead);
    result->is_explored = learner->novelty <= gt_novelty(MIN_TRIES);
    learner->planner.work = 0;
    learner->next_return_plan = 0;
    return GT_OK;
}

/* The columns are those of PPO, and the forecast stands in for the validation. */
static void log_round(tabular_learner *learner) {
    enum { RETURN, LENGTH, VALIDATION = 10, CELLS };
    gt_tabular_result *result = learner->result;
    double cells[CELLS];
    for (int i = 0; i < CELLS; i++) {
        cells[i] = NAN;
    }
    cells[RETURN] = gt_moments_mean(&learner->returns);
    cells[LENGTH] = gt_moments_mean(&learner->lengths);
    cells[VALIDATION] = result->forecast.mean;
    gt_text_add(&result->log, "0,%lld,%.0f", (long long)result->steps,
                learner->mdp->episodes - learner->vector.slots);
    gt_text_add_cells(&result->log, cells, CELLS);
    learner->plan->monitor->score = result->forecast.mean;
    learner->returns = learner->lengths = (gt_moments){0};
}

static bool can_step(const tabular_learner *learner) {
    const gt_tabular_result *result = learner->result;
    return !result->has_overflowed &&
           result->steps + learner->vector.slots <= learner->plan->max_steps;
}

/* `is_settled` says whether the round found no new state, and no better policy. */
static gt_status learn_round(tabular_learner *learner, bool *is_settled, gt_error *error) {
    gt_tabular_result *result = learner->result;
    const gt_mdp *mdp = learner->mdp;
    const int former_states = mdp->states.count;
    const int64_t last_step = GT_MAX(FIRST_ROUND_STEPS, 2 * result->steps);
    while (result->steps < last_step && can_step(learner)) {
        GT_TRY(take_step(learner, error));
    }
    if (result->has_overflowed) {
        return GT_OK;
    }
    const double former = gt_forecast_policy(&learner->planner, result->policy, NULL).mean;
    GT_TRY(choose_policy(learner, error));
    log_round(learner);
    const gt_forecast *now = &result->forecast;
    const double margin =
        NEGLIGIBLE_GAIN * now->std * sqrt(fmin(1, now->length / GT_SHORT_EPISODE));
    const bool has_seen_reward = gt_moments_mean_square(&mdp->rewards) > 0;
    *is_settled = has_seen_reward && mdp->states.count == former_states &&
                  gt_mdp_unseen_start_share(mdp) <= MAX_UNSEEN_START_SHARE &&
                  has_tried_enough(learner) && now->mean <= former + margin;
    return GT_OK;
}

static gt_status open_learner(tabular_learner *learner, gt_error *error) {
    const gt_tabular_plan *plan = learner->plan;
    gt_tabular_result *result = learner->result;
    gt_arena *arena = &result->arena;
    GT_TRY(gt_mdp_init(learner->mdp, plan->env, arena, error));
    const int states = learner->mdp->states.capacity;
    const int pairs = states * learner->mdp->actions;
    result->q = GT_NEW(arena, double, pairs);
    result->errors = GT_NEW(arena, double, pairs);
    result->policy = GT_NEW(arena, int, states);
    learner->planner = gt_planner_create(learner->mdp, arena);
    learner->slots = GT_NEW(arena, learner_slot, plan->slots);
    learner->q = GT_NEW(arena, double, pairs);
    learner->errors = GT_NEW(arena, double, pairs);
    learner->novelty_ahead = GT_NEW(arena, double, pairs);
    learner->candidate = GT_NEW(arena, int, states);
    GT_TRY(gt_arena_check(arena, error));
    return gt_vector_open(&learner->vector, plan->env, plan->slots, arena, error);
}

static gt_status learn(tabular_learner *learner, gt_error *error) {
    const gt_tabular_plan *plan = learner->plan;
    GT_TRY(open_learner(learner, error));
    gt_monitor_begin(plan->monitor, "training", "steps", 0, plan->max_steps);
    for (int index = 0; index < plan->slots; index++) {
        learner->slots[index].random = gt_random_branch(plan->random, (uint64_t)index);
        learner->vector.seeds[index] = gt_random_episode_seed(&learner->slots[index].random);
    }
    GT_TRY(gt_vector_reset(&learner->vector, error));
    for (int index = 0; index < plan->slots; index++) {
        begin_episode(learner, index);
    }
    /* Where there is chance, one round may leave a poor policy in place by luck. */
    int settled_rounds = 0;
    while (can_step(learner) && settled_rounds < (learner->mdp->is_stochastic ? 2 : 1)) {
        bool is_settled = false;
        GT_TRY(learn_round(learner, &is_settled, error));
        settled_rounds = is_settled ? settled_rounds + 1 : 0;
    }
    return gt_text_check(&learner->result->log, error);
}

gt_status gt_tabular_learn(const gt_tabular_plan *plan, gt_tabular_result *result,
                           gt_error *error) {
    tabular_learner learner = {
        .plan = plan, .result = result, .mdp = &result->mdp, .lookahead = 1, .novelty = 1};
    const gt_status status = learn(&learner, error);
    gt_vector_close(&learner.vector);
    return status;
}

void gt_tabular_result_free(gt_tabular_result *result) {
    gt_mdp_free(&result->mdp);
    gt_text_free(&result->log);
    gt_arena_free(&result->arena);
}
