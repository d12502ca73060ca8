#include "rules/passes/discrete_thresholds.h"

#include "rules/builder.h"
#include "rules/evaluate.h"
#include "rules/masks.h"
#include "rules/size.h"

enum { MAX_CHAIN_CONDITIONS = 200, MAX_CHAIN_VALUES = 4096 };

/* The values that an input can still have on a path, both ends included. It is empty for an input
 * that is not discrete. */
typedef struct {
    double low, high;
} integer_range;

/* The input of a test that is just `input < number` or its like, or else GT_NONE. */
static int thresholded_input(const gt_rules *rules, const gt_statement *statement) {
    const gt_condition *condition = gt_statement_condition(rules, statement, 0);
    if (statement->condition_count > 1 || !gt_comparison_is_order(condition->comparison) ||
        condition->right.count > 1 || !gt_sum_is_name(rules, condition->left)) {
        return GT_NONE;
    }
    const int variable = gt_sum_only_variable(rules, condition->left)->variable;
    if (variable < rules->memory || variable >= gt_rules_argument_count(rules) ||
        gt_list_assigns(rules, rules->first, variable)) {
        return GT_NONE;
    }
    return variable - rules->memory;
}

/* Rewrites the condition, and splits the input's range into where it holds and where it fails. */
static void discretize_condition(gt_rules *rules, gt_condition *condition, integer_range range,
                                 integer_range *held, integer_range *failed) {
    double *threshold = &gt_sum_constant(rules, condition->right)->weight;
    const bool threshold_is_upper =
        condition->comparison == GT_BELOW || condition->comparison == GT_AT_LEAST;
    const double last_of_lower = threshold_is_upper ? ceil(*threshold) - 1 : floor(*threshold);
    const integer_range lower = {.low = range.low, .high = fmin(last_of_lower, range.high)};
    const integer_range upper = {.low = fmax(last_of_lower + 1, range.low), .high = range.high};
    const bool holds_below = gt_comparison_is_less(condition->comparison);
    *held = holds_below ? lower : upper;
    *failed = holds_below ? upper : lower;
    if (held->low == held->high) {
        condition->comparison = GT_EQUAL;
        *threshold = held->low;
    } else {
        condition->comparison = holds_below ? GT_AT_MOST : GT_ABOVE;
        *threshold = last_of_lower;
    }
}

/* ranges: [inputs] */
static void discretize_list(gt_rules *rules, int list, integer_range *ranges) {
    for (int index = list; index != GT_NONE; index = rules->statements[index].next) {
        const gt_statement *statement = &rules->statements[index];
        if (statement->kind != GT_IF) {
            continue;
        }
        const int input = thresholded_input(rules, statement);
        if (input == GT_NONE || ranges[input].low >= ranges[input].high) {
            discretize_list(rules, statement->then, ranges);
            discretize_list(rules, statement->otherwise, ranges);
            continue;
        }
        const integer_range before = ranges[input];
        integer_range held;
        integer_range failed;
        discretize_condition(rules, gt_statement_condition(rules, statement, 0), before, &held,
                             &failed);
        ranges[input] = held;
        discretize_list(rules, statement->then, ranges);
        ranges[input] = failed;
        discretize_list(rules, statement->otherwise, ranges);
        ranges[input] = before;
    }
}

/* Builds a chain with a condition for each run of values that share an action. A single value
 * between two runs of one action gets an ==, after which those runs count as one. */
static void build_chain(const gt_rules *rules, int first_value, int value_count,
                        gt_rules_builder *builder) {
    const gt_leaf *leaves[MAX_CHAIN_VALUES];
    for (int i = 0; i < value_count; i++) {
        double values[GT_MAX_VARIABLES];
        values[0] = first_value + i;
        leaves[i] = gt_rules_run(rules, values, NULL);
    }
    if (rules->has_masks) {
        gt_builder_use_masks(builder, rules->action_start, rules->outputs);
    }
    const int input = gt_builder_argument(builder, rules->names[0]);
    int run_start = 0;
    for (int i = 0; i + 1 < value_count; i++) {
        const bool is_exception = i > 0 && gt_same_preferences(rules, leaves[i - 1], leaves[i + 1]);
        const bool precedes_exception =
            i + 2 < value_count && gt_same_preferences(rules, leaves[i], leaves[i + 2]);
        if (gt_same_preferences(rules, leaves[i], leaves[i + 1]) ||
            (precedes_exception && !is_exception)) {
            continue;
        }
        const bool is_single = is_exception || run_start == i;
        gt_builder_threshold(builder, input, is_single ? GT_EQUAL : GT_AT_MOST, first_value + i);
        const int statement = gt_builder_if(builder);
        gt_builder_copy_action(builder, rules, leaves[i]);
        gt_builder_else(builder, statement);
        if (is_exception) {
            leaves[i] = leaves[i + 1];
        } else {
            run_start = i + 1;
        }
    }
    gt_builder_copy_action(builder, rules, leaves[value_count - 1]);
}

gt_status gt_rules_discretize_thresholds(gt_rules **rules, const gt_env *env, gt_arena *arena,
                                         gt_error *error) {
    gt_rules *original = *rules;
    integer_range ranges[GT_MAX_OBSERVATIONS] = {{0}};
    for (int i = 0; i < original->inputs; i++) {
        ranges[i].low = env->levels[2 * i];
        ranges[i].high = ranges[i].low + env->levels[2 * i + 1] - 1;
    }
    discretize_list(original, original->first, ranges);

    const int value_count = env->levels[1];
    if (gt_rules_argument_count(original) > 1 || original->leaf_kind != GT_RETURNS_ACTION ||
        value_count < 2 || value_count > MAX_CHAIN_VALUES) {
        return GT_OK;
    }
    gt_rules_builder builder = gt_builder_start(arena);
    build_chain(original, env->levels[0], value_count, &builder);
    const int max_conditions = GT_MIN(MAX_CHAIN_CONDITIONS, gt_rules_size(original).conditions);
    if (builder.rules.condition_count > max_conditions) {
        return GT_OK;
    }
    return gt_builder_finish(&builder, rules, error);
}
