#include "harden/table/table.h"

#include "harden/table/to_rules.h"

/* In the full rules, the weight of a state that is never visited. */
static const double LEAST_WEIGHT = 1e-6;

static gt_status allocate(gt_policy_table *table, int states, gt_arena *arena, gt_error *error) {
    table->regrets = GT_NEW(arena, double, (states * table->actions));
    table->visits = GT_NEW(arena, double, states);
    return gt_arena_check(arena, error);
}

/* The mean of max(0, x), where x is normal with a mean of -gap. */
static double expected_excess(double gap, double std) {
    if (std <= 0 || !isfinite(gap)) {
        return 0;
    }
    const double root_of_two_pi = 2.5066282746310002;
    const double z = gap / std;
    return std * exp(-z * z / 2) / root_of_two_pi - gap * erfc(z / sqrt(2)) / 2;
}

/* What the best Q-value of a state would gain, on average, from as much noise again. */
static double state_optimism(const gt_tabular_result *planned, int state) {
    const int actions = planned->mdp.actions;
    const double *q = &planned->q[state * actions];
    const double *errors = &planned->errors[state * actions];
    const int best = planned->policy[state];
    double most = 0;
    for (int action = 0; action < actions; action++) {
        if (action != best) {
            const double std = hypot(errors[best], errors[action]);
            most = fmax(most, expected_excess(q[best] - q[action], std));
        }
    }
    return most;
}

gt_status gt_table_from_plan(const gt_tabular_result *planned, gt_arena *arena,
                             gt_policy_table *table, gt_error *error) {
    const gt_mdp *mdp = &planned->mdp;
    const int actions = mdp->actions;
    *table = (gt_policy_table){.states = mdp->states, .actions = actions, .planned = planned};
    gt_planner planner = gt_planner_create(mdp, arena);
    GT_TRY(allocate(table, mdp->states.count, arena, error));
    gt_forecast_policy(&planner, planned->policy, table->visits);
    for (int state = 0; state < mdp->states.count; state++) {
        table->optimism += table->visits[state] * state_optimism(planned, state);
    }

    const int pairs = mdp->states.count * actions;
    double worst = gt_moments_scale(&mdp->rewards);
    for (int i = 0; i < pairs; i++) {
        const int state = i / actions;
        const double best = planned->q[state * actions + planned->policy[state]];
        table->regrets[i] = isfinite(best) ? best - planned->q[i] : 0;
        if (isfinite(table->regrets[i])) {
            worst = fmax(worst, table->regrets[i]);
        }
    }
    /* An action that is not allowed, or was never tried, counts as worse than any other. */
    for (int i = 0; i < pairs; i++) {
        table->regrets[i] = fmin(table->regrets[i], 2 * worst);
    }
    return GT_OK;
}

/* Turns how often each action of a state was taken into regrets. An action is preferred by the
 * share of its chances on which it was taken. chances: [actions] */
static void compare_actions(gt_policy_table *table, int state, const double *chances) {
    double *row = &table->regrets[state * table->actions];
    double most = 0;
    for (int action = 0; action < table->actions; action++) {
        row[action] /= fmax(1, chances[action]);
        most = fmax(most, row[action]);
        if (chances[action] > 0 && chances[action] < table->visits[state]) {
            table->has_varying_masks = true;
        }
    }
    for (int action = 0; action < table->actions; action++) {
        row[action] = most - row[action];
    }
}

gt_status gt_table_from_samples(const gt_samples *samples, const gt_env *env, gt_arena *arena,
                                gt_policy_table *table, gt_error *error) {
    const int actions = env->spaces.action_count;
    *table = (gt_policy_table){.states = gt_state_index_create(env, arena), .actions = actions};
    double *chances = GT_NEW(arena, double, (table->states.capacity * actions));
    GT_TRY(allocate(table, table->states.capacity, arena, error));
    for (int index = 0; index < samples->count; index++) {
        const float *sample = gt_sample_at(samples, index);
        const uint8_t *allowed = gt_sample_allowed(samples, sample);
        const int state = gt_state_index_add(&table->states, sample);
        if (state == GT_NO_STATE) {
            continue;
        }
        table->visits[state]++;
        table->regrets[state * actions + (int)sample[samples->inputs + GT_SAMPLE_ACTION]]++;
        for (int action = 0; action < actions; action++) {
            chances[state * actions + action] += !allowed || allowed[action] ? 1 : 0;
        }
    }
    for (int state = 0; state < table->states.count; state++) {
        compare_actions(table, state, &chances[state * actions]);
        table->visits[state] /= samples->count;
    }
    return GT_OK;
}

gt_status gt_table_to_full_rules(const gt_policy_table *table, const gt_env *env, gt_arena *arena,
                                 gt_rules **rules, gt_error *error) {
    const int states = table->states.count;
    double *mistakes = GT_NEW(arena, double, (states * table->actions));
    double *weights = GT_NEW(arena, double, states);
    gt_table_tree tree;
    GT_TRY(gt_table_tree_init(&tree, &table->states, env, false, arena, error));
    for (int i = 0; i < states * table->actions; i++) {
        mistakes[i] = table->regrets[i] > 0 ? 1 : 0;
    }
    for (int state = 0; state < states; state++) {
        weights[state] = LEAST_WEIGHT + table->visits[state];
    }
    double penalty = LEAST_WEIGHT / (1 + states);
    do {
        gt_table_tree_fit(&tree, mistakes, weights, penalty);
        penalty *= 2;
    } while (gt_table_tree_conditions(&tree) > GT_MAX_CONDITIONS);
    return gt_table_tree_to_rules(&tree, env, arena, rules, error);
}
