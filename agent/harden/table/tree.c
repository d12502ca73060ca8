#include "harden/table/tree.h"

#include <math.h>
#include <stdlib.h>

/* These keep the text within the limits of rules. */
enum { MAX_DEPTH = 60, MAX_EXCEPTIONS = 100 };

/* A longer chain is halved, so that a reader finds a value quickly. That adds no condition. */
enum { MAX_CHAIN_LINKS = 16 };

static int compare_integers(const void *first, const void *second) {
    const int left = *(const int *)first;
    const int right = *(const int *)second;
    return (left > right) - (left < right);
}

static int feature_value(const gt_table_tree *tree, const gt_table_feature *feature, int state) {
    const float *observation = gt_state_observation(tree->states, state);
    return (int)observation[feature->input] -
           (feature->minus >= 0 ? (int)observation[feature->minus] : 0);
}

static gt_status add_feature(gt_table_tree *tree, int input, int minus, gt_arena *arena,
                             gt_error *error) {
    const int states = tree->states->count;
    gt_table_feature *feature = &tree->features[tree->feature_count++];
    *feature = (gt_table_feature){.input = input,
                                  .minus = minus,
                                  .values = GT_NEW(arena, int, states),
                                  .ranks = GT_NEW(arena, int, states)};
    GT_TRY(gt_arena_check(arena, error));
    int *values = feature->values;
    for (int state = 0; state < states; state++) {
        values[state] = feature_value(tree, feature, state);
    }
    qsort(values, (size_t)states, sizeof(int), compare_integers);
    for (int i = 0; i < states; i++) {
        if (i == 0 || values[i] != values[i - 1]) {
            values[feature->count++] = values[i];
        }
    }
    for (int state = 0; state < states; state++) {
        const int value = feature_value(tree, feature, state);
        const int *found =
            bsearch(&value, values, (size_t)feature->count, sizeof(int), compare_integers);
        feature->ranks[state] = (int)(found - values);
    }
    return GT_OK;
}

static bool are_comparable(const gt_env *env, int first, int second) {
    return gt_env_level_count(env, first) > 2 &&
           gt_env_level_count(env, first) == gt_env_level_count(env, second) &&
           gt_env_first_level(env, first) == gt_env_first_level(env, second);
}

gt_status gt_table_tree_init(gt_table_tree *tree, const gt_state_index *states, const gt_env *env,
                             bool compares_inputs, gt_arena *arena, gt_error *error) {
    const int inputs = states->inputs;
    const int actions = env->spaces.action_count;
    *tree = (gt_table_tree){
        .states = states,
        .actions = actions,
        .features = GT_NEW(arena, gt_table_feature, (inputs * inputs)),
        .nodes = GT_NEW(arena, gt_table_node, 4 * states->count + 1),
        .members = GT_NEW(arena, int, states->count),
        .bin_regrets = GT_NEW(arena, double, (states->count * actions)),
        .bin_values = GT_NEW(arena, int, states->count),
        .previous = GT_NEW(arena, int, (states->count * actions)),
        .links = GT_NEW(arena, gt_chain_link, 2 * states->count),
    };
    GT_TRY(gt_arena_check(arena, error));
    for (int input = 0; input < inputs; input++) {
        GT_TRY(add_feature(tree, input, -1, arena, error));
    }
    for (int input = 0; compares_inputs && input < inputs; input++) {
        for (int other = input + 1; other < inputs; other++) {
            if (are_comparable(env, input, other)) {
                GT_TRY(add_feature(tree, input, other, arena, error));
            }
        }
    }
    return GT_OK;
}

/* The states that reach a node. */
typedef struct {
    int *states;
    int count;
} state_group;

/* A subtree, with its regret plus its penalties. */
typedef struct {
    int node;
    double cost;
} subtree;

static int least_index(const double *values, int count) {
    int least = 0;
    for (int i = 1; i < count; i++) {
        if (values[i] < values[least]) {
            least = i;
        }
    }
    return least;
}

/* sums: [actions] */
static void add_regrets(const gt_table_tree *tree, int state, double *sums) {
    for (int action = 0; action < tree->actions; action++) {
        sums[action] += tree->weights[state] * tree->regrets[state * tree->actions + action];
    }
}

static double *bin_at(const gt_table_tree *tree, int bin) {
    return &tree->bin_regrets[bin * tree->actions];
}

/* Returns the number of bins. Those in which no action has a regret are left out. */
static int fill_bins(gt_table_tree *tree, const gt_table_feature *feature, state_group group) {
    const size_t bin_bytes = (size_t)tree->actions * sizeof(double);
    memset(tree->bin_regrets, 0, (size_t)feature->count * bin_bytes);
    for (int i = 0; i < group.count; i++) {
        add_regrets(tree, group.states[i], bin_at(tree, feature->ranks[group.states[i]]));
    }
    int bins = 0;
    for (int rank = 0; rank < feature->count; rank++) {
        bool matters = false;
        for (int action = 0; action < tree->actions && !matters; action++) {
            matters = bin_at(tree, rank)[action] > 0;
        }
        if (matters) {
            memmove(bin_at(tree, bins), bin_at(tree, rank), bin_bytes);
            tree->bin_values[bins++] = feature->values[rank];
        }
    }
    return bins;
}

static int add_node(gt_table_tree *tree, gt_table_node node) {
    tree->nodes[tree->node_count] = node;
    return tree->node_count++;
}

/* Intervals are easier to read, so they win a tie. */
static double exception_penalty(const gt_table_tree *tree) {
    return tree->penalty * (1 + 1e-6);
}

/* The Viterbi algorithm over the bins, whose hidden state is the action of the present interval.
 * Returns the least cost, and gives the action of the last interval. */
static double solve_chain(gt_table_tree *tree, int bins, int *last_action) {
    const int actions = tree->actions;
    double costs[GT_MAX_ACTIONS];
    memset(costs, 0, (size_t)actions * sizeof(double));
    for (int bin = 0; bin < bins; bin++) {
        const double *regrets = bin_at(tree, bin);
        const double as_exception =
            regrets[least_index(regrets, actions)] + exception_penalty(tree);
        const int best = least_index(costs, actions);
        const double new_interval = costs[best] + tree->penalty;
        for (int action = 0; action < actions; action++) {
            const double staying = costs[action] + GT_MIN(regrets[action], as_exception);
            const double changing = new_interval + regrets[action];
            tree->previous[bin * actions + action] = changing <= staying ? best : action;
            costs[action] = GT_MIN(staying, changing);
        }
    }
    *last_action = least_index(costs, actions);
    return costs[*last_action];
}

/* Traces the solution back into the end of tree->links, and returns the first link. Each interval
 * comes after its exceptions. */
static gt_chain_link *trace_chain(gt_table_tree *tree, int bins, int action) {
    gt_chain_link *first = &tree->links[2 * bins];
    int interval_action = -1;
    int exceptions = 0;
    for (int bin = bins - 1; bin >= 0; bin--) {
        const double *regrets = bin_at(tree, bin);
        const int value = tree->bin_values[bin];
        if (action != interval_action || exceptions == MAX_EXCEPTIONS) {
            *--first = (gt_chain_link){.value = value, .action = action};
            interval_action = action;
            exceptions = 0;
        }
        const int best = least_index(regrets, tree->actions);
        if (regrets[best] + exception_penalty(tree) < regrets[action]) {
            *--first = (gt_chain_link){.value = value, .action = best, .is_exception = true};
            exceptions++;
        }
        action = tree->previous[bin * tree->actions + action];
    }
    return first;
}

/* The interval nearest to the middle of a long chain, or else 0. */
static int find_middle(const gt_chain_link *links, int count) {
    for (int offset = 0; count > MAX_CHAIN_LINKS && offset < count / 4; offset++) {
        if (!links[count / 2 - offset].is_exception) {
            return count / 2 - offset;
        }
        if (!links[count / 2 + offset].is_exception) {
            return count / 2 + offset;
        }
    }
    return 0;
}

/* The last link needs no test. `lowest` is the least value that can get here. */
static int build_chain(gt_table_tree *tree, const gt_table_feature *feature,
                       const gt_chain_link *links, int count, int lowest) {
    if (count == 1) {
        return add_node(tree, (gt_table_node){.action = links->action});
    }
    const int middle = find_middle(links, count);
    const gt_chain_link link = links[middle];
    gt_table_node node = {.feature = feature,
                          .value = link.value,
                          .tests_equality = link.is_exception || link.value == lowest};
    const bool raises_lowest = !link.is_exception || link.value == lowest;
    node.then = build_chain(tree, feature, links, middle + 1, lowest);
    node.otherwise = build_chain(tree, feature, &links[middle + 1], count - middle - 1,
                                 raises_lowest ? link.value + 1 : lowest);
    return add_node(tree, node);
}

static subtree fit_chain(gt_table_tree *tree, const gt_table_feature *feature, state_group group) {
    const int bins = fill_bins(tree, feature, group);
    int action = 0;
    const double cost = solve_chain(tree, bins, &action);
    const gt_chain_link *links = trace_chain(tree, bins, action);
    const int count = (int)(&tree->links[2 * bins] - links);
    return (subtree){.node = build_chain(tree, feature, links, count, feature->values[0]),
                     .cost = cost};
}

/* The geometric mean of the least and the total regret. Unlike the least alone, it also falls with
 * a split that only prepares another. It is measured for both sides of a split.
 * part, whole: [actions] */
static double split_impurity(const double *part, const double *whole, int actions) {
    double least[2] = {INFINITY, INFINITY};
    double total[2] = {0, 0};
    for (int action = 0; action < actions; action++) {
        const double sides[2] = {part[action], GT_MAX(0, whole[action] - part[action])};
        for (int side = 0; side < 2; side++) {
            least[side] = GT_MIN(least[side], sides[side]);
            total[side] += sides[side];
        }
    }
    return sqrt(least[0] * total[0]) + sqrt(least[1] * total[1]);
}

typedef struct {
    gt_table_node test;
    double impurity;
} best_split;

/* Of splits that are equal but for rounding, the first stays, since it is the plainer. */
static void offer_split(best_split *best, gt_table_node test, double impurity) {
    const double clearly_less = 1 - 1e-6;
    if (impurity < clearly_less * best->impurity) {
        *best = (best_split){.test = test, .impurity = impurity};
    }
}

static void offer_splits(const gt_table_tree *tree, const gt_table_feature *feature, int bins,
                         const double *whole, best_split *best) {
    const int actions = tree->actions;
    double below[GT_MAX_ACTIONS];
    memset(below, 0, (size_t)actions * sizeof(double));
    for (int bin = 0; bin + 1 < bins; bin++) {
        for (int action = 0; action < actions; action++) {
            below[action] += bin_at(tree, bin)[action];
        }
        gt_table_node test = {.feature = feature, .value = tree->bin_values[bin]};
        offer_split(best, test, split_impurity(below, whole, actions));
        if (bin > 0) {
            test.tests_equality = true;
            offer_split(best, test, split_impurity(bin_at(tree, bin), whole, actions));
        }
    }
}

static bool passes(const gt_table_node *test, int state) {
    const int value = test->feature->values[test->feature->ranks[state]];
    return test->tests_equality ? value == test->value : value <= test->value;
}

/* Moves the states that pass to the front, and counts them. */
static int partition(const gt_table_node *test, state_group group) {
    int passed = 0;
    for (int i = 0; i < group.count; i++) {
        const int state = group.states[i];
        if (passes(test, state)) {
            group.states[i] = group.states[passed];
            group.states[passed++] = state;
        }
    }
    return passed;
}

/* The ways to decide in a node, each with its cost. */
typedef struct {
    int action;
    double leaf_cost;
    const gt_table_feature *chain_feature; /* NULL if no chain beats the leaf */
    double chain_cost;
    best_split split; /* Its test has no feature if there is none to try. */
} node_choices;

static node_choices find_choices(gt_table_tree *tree, state_group group) {
    double whole[GT_MAX_ACTIONS];
    memset(whole, 0, (size_t)tree->actions * sizeof(double));
    for (int i = 0; i < group.count; i++) {
        add_regrets(tree, group.states[i], whole);
    }
    const int action = least_index(whole, tree->actions);
    node_choices choices = {.action = action,
                            .leaf_cost = whole[action],
                            .chain_cost = whole[action],
                            .split.impurity = INFINITY};
    for (int i = 0; i < tree->feature_count && choices.leaf_cost > tree->penalty; i++) {
        const int bins = fill_bins(tree, &tree->features[i], group);
        int last_action = 0;
        const double cost = solve_chain(tree, bins, &last_action);
        if (cost < choices.chain_cost) {
            choices.chain_feature = &tree->features[i];
            choices.chain_cost = cost;
        }
        if (tree->feature_count > 1) {
            offer_splits(tree, &tree->features[i], bins, whole, &choices.split);
        }
    }
    return choices;
}

static subtree fit_node(gt_table_tree *tree, state_group group, int depth) {
    const node_choices choices = find_choices(tree, group);
    gt_table_node test = choices.split.test;
    if (test.feature && depth < MAX_DEPTH) {
        const int first_node = tree->node_count;
        const int passed = partition(&test, group);
        const state_group rest = {.states = &group.states[passed], .count = group.count - passed};
        const subtree then =
            fit_node(tree, (state_group){.states = group.states, .count = passed}, depth + 1);
        const subtree otherwise = fit_node(tree, rest, depth + 1);
        const double cost = then.cost + otherwise.cost + tree->penalty;
        if (cost < choices.chain_cost) {
            test.then = then.node;
            test.otherwise = otherwise.node;
            return (subtree){.node = add_node(tree, test), .cost = cost};
        }
        tree->node_count = first_node;
    }
    if (choices.chain_feature) {
        return fit_chain(tree, choices.chain_feature, group);
    }
    return (subtree){.node = add_node(tree, (gt_table_node){.action = choices.action}),
                     .cost = choices.leaf_cost};
}

void gt_table_tree_fit(gt_table_tree *tree, const double *regrets, const double *weights,
                       double penalty) {
    tree->regrets = regrets;
    tree->weights = weights;
    tree->penalty = penalty;
    tree->node_count = 0;
    state_group group = {.states = tree->members};
    for (int state = 0; state < tree->states->count; state++) {
        if (weights[state] > 0) {
            group.states[group.count++] = state;
        }
    }
    tree->root = fit_node(tree, group, 0).node;
}

void gt_table_tree_policy(const gt_table_tree *tree, int *policy) {
    for (int state = 0; state < tree->states->count; state++) {
        const gt_table_node *node = &tree->nodes[tree->root];
        while (node->feature) {
            node = &tree->nodes[passes(node, state) ? node->then : node->otherwise];
        }
        policy[state] = node->action;
    }
}
