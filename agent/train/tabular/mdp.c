#include "train/tabular/mdp.h"

#include <stdlib.h>

enum { FIRST_OUTCOME_CAPACITY = 1024, MAX_OUTCOMES = 1 << 28 };

/* Without a time limit, the horizon is this many times the longest episode, and at least that. */
enum { HORIZON_IN_EPISODES = 4, MIN_HORIZON = 100 };

gt_status gt_mdp_init(gt_mdp *mdp, const gt_env *env, gt_arena *arena, gt_error *error) {
    const gt_state_index states = gt_state_index_create(env, arena);
    const int actions = env->spaces.action_count;
    *mdp = (gt_mdp){.states = states,
                    .actions = actions,
                    .pairs = GT_NEW(arena, gt_pair, (states.capacity * actions)),
                    .starts = GT_NEW(arena, double, states.capacity),
                    .arrivals = GT_NEW(arena, double, states.capacity),
                    .outcome_count = 1};
    return gt_arena_check(arena, error);
}

void gt_mdp_free(gt_mdp *mdp) {
    free(mdp->outcomes);
    mdp->outcomes = NULL;
}

static gt_status add_outcome(gt_mdp *mdp, gt_pair *pair, int state, gt_error *error) {
    if (mdp->outcome_count >= mdp->outcome_capacity) {
        const int capacity = GT_MAX(FIRST_OUTCOME_CAPACITY, 2 * mdp->outcome_capacity);
        if (capacity > MAX_OUTCOMES) {
            return GT_NO_MEMORY(error);
        }
        gt_outcome *outcomes = realloc(mdp->outcomes, (size_t)capacity * sizeof *outcomes);
        if (!outcomes) {
            return GT_NO_MEMORY(error);
        }
        mdp->outcomes = outcomes;
        mdp->outcome_capacity = capacity;
    }
    mdp->outcomes[mdp->outcome_count] = (gt_outcome){.state = state, .next = pair->first_outcome};
    pair->first_outcome = mdp->outcome_count++;
    return GT_OK;
}

void gt_mdp_count_start(gt_mdp *mdp, int state) {
    mdp->episodes++;
    mdp->starts[state]++;
    if (mdp->starts[state] == 1) {
        mdp->lone_starts++;
    } else if (mdp->starts[state] == 2) {
        mdp->lone_starts--;
    }
}

gt_status gt_mdp_count_step(gt_mdp *mdp, int state, int action, double reward, int next_state,
                            gt_error *error) {
    gt_pair *pair = &gt_mdp_pairs(mdp, state)[action];
    int index = pair->first_outcome;
    while (index > 0 && mdp->outcomes[index].state != next_state) {
        index = mdp->outcomes[index].next;
    }
    if (index == 0) {
        GT_TRY(add_outcome(mdp, pair, next_state, error));
        index = pair->first_outcome;
    }
    gt_moments *rewards = &mdp->outcomes[index].rewards;
    gt_moments_add(rewards, reward);
    gt_moments_add(&mdp->rewards, reward);
    pair->tries++;
    if (rewards->count < pair->tries || rewards->squares > 0) {
        mdp->is_stochastic = true;
    }
    if (next_state != GT_NO_STATE) {
        mdp->arrivals[next_state]++;
    }
    return GT_OK;
}

int gt_mdp_horizon(const gt_mdp *mdp) {
    if (mdp->time_limit > 0) {
        return GT_MAX(mdp->time_limit, mdp->longest_episode);
    }
    return GT_MAX(MIN_HORIZON, HORIZON_IN_EPISODES * mdp->longest_episode);
}
