#include "train/tabular/planning.h"

/* Value iteration looks this many horizons ahead, within that many sweeps. */
enum { SWEEPS_PER_STEP = 2, MAX_SWEEPS = 4000 };

/* Sweeps end once no value changes by this share of itself. */
static const double VALUE_TOLERANCE = 1e-7;
static const double NOVELTY_TOLERANCE = 1e-3;

/* A forecast ends once this share of the episodes is left. */
static const double NEGLIGIBLE_MASS = 1e-9;

gt_planner gt_planner_create(const gt_mdp *mdp, gt_arena *arena) {
    const int capacity = mdp->states.capacity;
    return (gt_planner){.mdp = mdp,
                        .values = GT_NEW(arena, double, capacity),
                        .next_values = GT_NEW(arena, double, capacity),
                        .flows = GT_NEW(arena, gt_state_flow, capacity),
                        .next_flows = GT_NEW(arena, gt_state_flow, capacity)};
}

static double unknown_reward(const gt_mdp *mdp) {
    return fmin(0, mdp->rewards.mean);
}

static int count_sweeps(const gt_mdp *mdp) {
    return GT_MIN(MAX_SWEEPS, SWEEPS_PER_STEP * gt_mdp_horizon(mdp));
}

static void count_sweep(gt_planner *planner) {
    const gt_mdp *mdp = planner->mdp;
    planner->work += mdp->outcome_count + mdp->states.count * mdp->actions;
}

static double value_after(const gt_planner *planner, const gt_outcome *outcome) {
    return outcome->state == GT_NO_STATE ? 0 : planner->values[outcome->state];
}

static double q_value(const gt_planner *planner, const gt_pair *pair, double gamma) {
    if (pair->tries == 0) {
        return -INFINITY;
    }
    const gt_outcome *outcomes = planner->mdp->outcomes;
    double sum = 0;
    for (int i = pair->first_outcome; i > 0; i = outcomes[i].next) {
        const gt_moments *rewards = &outcomes[i].rewards;
        sum += rewards->count * (rewards->mean + gamma * value_after(planner, &outcomes[i]));
    }
    return sum / pair->tries;
}

static double standard_error(const gt_planner *planner, const gt_pair *pair, double gamma,
                             double q) {
    const gt_outcome *outcomes = planner->mdp->outcomes;
    double squares = 0;
    for (int i = pair->first_outcome; i > 0; i = outcomes[i].next) {
        const gt_moments *rewards = &outcomes[i].rewards;
        const double offset = rewards->mean + gamma * value_after(planner, &outcomes[i]) - q;
        squares += rewards->squares + rewards->count * offset * offset;
    }
    return sqrt(squares) / fmax(1, pair->tries);
}

/* Each sweep reads only the last one's values. So all states look equally far ahead, and can be
 * compared even where the values have not converged. Returns whether they have. */
static bool sweep_returns(gt_planner *planner, double gamma) {
    const gt_mdp *mdp = planner->mdp;
    bool has_converged = true;
    for (int state = 0; state < mdp->states.count; state++) {
        double best = -INFINITY;
        for (int action = 0; action < mdp->actions; action++) {
            const double q = q_value(planner, &gt_mdp_pairs(mdp, state)[action], gamma);
            best = GT_MAX(best, q);
        }
        if (isinf(best)) {
            best = unknown_reward(mdp) + gamma * planner->values[state];
        }
        if (fabs(best - planner->values[state]) > VALUE_TOLERANCE * fabs(best)) {
            has_converged = false;
        }
        planner->next_values[state] = best;
    }
    memcpy(planner->values, planner->next_values, (size_t)mdp->states.count * sizeof(double));
    count_sweep(planner);
    return has_converged;
}

void gt_plan_returns(gt_planner *planner, double gamma, double *q, double *errors) {
    const gt_mdp *mdp = planner->mdp;
    memset(planner->values, 0, (size_t)mdp->states.count * sizeof(double));
    for (int sweeps = count_sweeps(mdp); sweeps > 0; sweeps--) {
        if (sweep_returns(planner, gamma)) {
            break;
        }
    }
    for (int i = 0; i < mdp->states.count * mdp->actions; i++) {
        q[i] = q_value(planner, &mdp->pairs[i], gamma);
        errors[i] = standard_error(planner, &mdp->pairs[i], gamma, q[i]);
    }
}

/* Updates one state in place, and returns its value. */
static double back_up_novelty(const gt_planner *planner, int state, double gamma, double *ahead) {
    const gt_mdp *mdp = planner->mdp;
    double best = 0;
    for (int action = 0; action < mdp->actions; action++) {
        const gt_pair *pair = &gt_mdp_pairs(mdp, state)[action];
        double sum = 0;
        for (int i = pair->first_outcome; i > 0; i = mdp->outcomes[i].next) {
            sum += mdp->outcomes[i].rewards.count * value_after(planner, &mdp->outcomes[i]);
        }
        const double later = sum > 0 ? gamma * sum / pair->tries : 0;
        ahead[state * mdp->actions + action] = later;
        if (pair->is_allowed) {
            best = GT_MAX(best, GT_MAX(later, gt_novelty(pair->tries)));
        }
    }
    /* A state that is only reached as the time runs out must not attract for ever. */
    return best > 0 ? best : gt_novelty(mdp->arrivals[state]);
}

double gt_plan_exploration(gt_planner *planner, double *ahead) {
    const gt_mdp *mdp = planner->mdp;
    const double gamma = 1 - 1 / (1.0 + gt_mdp_horizon(mdp));
    memset(planner->values, 0, (size_t)mdp->states.count * sizeof(double));
    bool has_converged = false;
    for (int sweeps = count_sweeps(mdp); sweeps > 0 && !has_converged; sweeps--) {
        has_converged = true;
        /* The newest states come first, since they lie furthest out. */
        for (int state = mdp->states.count - 1; state >= 0; state--) {
            const double value = back_up_novelty(planner, state, gamma, ahead);
            if (value - planner->values[state] > NOVELTY_TOLERANCE * value) {
                has_converged = false;
            }
            planner->values[state] = value;
        }
        count_sweep(planner);
    }
    double sum = 0;
    for (int state = 0; state < mdp->states.count; state++) {
        sum += mdp->starts[state] * planner->values[state];
    }
    return sum / mdp->episodes;
}

void gt_greedy_policy(const gt_mdp *mdp, const double *q, int *policy) {
    for (int state = 0; state < mdp->states.count; state++) {
        const double *row = &q[state * mdp->actions];
        policy[state] = 0;
        for (int action = 1; action < mdp->actions; action++) {
            if (row[action] > row[policy[state]]) {
                policy[state] = action;
            }
        }
    }
}

/* The expected steps, return and squared return of an episode so far. */
typedef struct {
    double steps, sum, squares;
} episode_totals;

static const gt_pair *pair_taken(const gt_mdp *mdp, int state, int action) {
    const gt_pair *pairs = gt_mdp_pairs(mdp, state);
    for (int other = 0; other < mdp->actions && !pairs[action].is_allowed; other++) {
        if (pairs[other].is_allowed) {
            return &pairs[other];
        }
    }
    return &pairs[action];
}

/* Passes on that share of a state's flow, and adds what its reward brings to the totals. */
static void follow_outcome(gt_planner *planner, gt_state_flow flow, const gt_outcome *outcome,
                           double share, episode_totals *totals) {
    const double mean = outcome->rewards.mean;
    const double gain = mean * flow.mass;
    totals->sum += share * gain;
    totals->squares +=
        share * (2 * mean * flow.sum + gt_moments_mean_square(&outcome->rewards) * flow.mass);
    if (outcome->state != GT_NO_STATE) {
        gt_state_flow *next = &planner->next_flows[outcome->state];
        next->mass += share * flow.mass;
        next->sum += share * (flow.sum + gain);
    }
}

/* Moves the flows one step on, and returns the share of the episodes that took it. */
static double forecast_step(gt_planner *planner, const int *policy, double *visits,
                            episode_totals *totals) {
    const gt_mdp *mdp = planner->mdp;
    const size_t bytes = (size_t)mdp->states.count * sizeof(gt_state_flow);
    memset(planner->next_flows, 0, bytes);
    double mass = 0;
    for (int state = 0; state < mdp->states.count; state++) {
        const gt_state_flow flow = planner->flows[state];
        if (flow.mass < NEGLIGIBLE_MASS * NEGLIGIBLE_MASS) {
            continue;
        }
        mass += flow.mass;
        if (visits) {
            visits[state] += flow.mass;
        }
        const gt_pair *pair = pair_taken(mdp, state, policy[state]);
        if (pair->tries == 0) {
            const gt_outcome stay = {.state = state, .rewards.mean = unknown_reward(mdp)};
            follow_outcome(planner, flow, &stay, 1, totals);
        }
        for (int i = pair->first_outcome; i > 0; i = mdp->outcomes[i].next) {
            const gt_outcome *outcome = &mdp->outcomes[i];
            follow_outcome(planner, flow, outcome, outcome->rewards.count / pair->tries, totals);
        }
    }
    memcpy(planner->flows, planner->next_flows, bytes);
    return mass;
}

gt_forecast gt_forecast_policy(gt_planner *planner, const int *policy, double *visits) {
    const gt_mdp *mdp = planner->mdp;
    for (int state = 0; state < mdp->states.count; state++) {
        planner->flows[state] = (gt_state_flow){.mass = gt_mdp_start_share(mdp, state)};
        if (visits) {
            visits[state] = 0;
        }
    }
    episode_totals totals = {0};
    double mass = 1;
    for (int steps = gt_mdp_horizon(mdp); steps > 0 && mass > NEGLIGIBLE_MASS; steps--) {
        mass = forecast_step(planner, policy, visits, &totals);
        totals.steps += mass;
    }
    return (gt_forecast){.mean = totals.sum,
                         .std = sqrt(fmax(0, totals.squares - totals.sum * totals.sum)),
                         .length = totals.steps};
}
