/* Each operation gets a feature, which the statements just before its own compute. So
 * `if y > abs(x):` becomes `part = x`, `if part < 0: part = -part` and `if y > part:`. */
#include "rules/passes/unfold.h"

#include "rules/builder.h"
#include "rules/evaluate.h"

/* How much narrower than the task's a bound may be and still count as it, in half-widths. */
static const double BOUND_TOLERANCE = 1e-5;

typedef struct {
    const gt_rules *rules;
    const gt_spaces *spaces;
    gt_rules_builder builder;
    int *features;   /* [operation_count]: the variable that holds each one's value */
    int smooth_line; /* of an operation that cannot be unfolded, or GT_NONE */
} rules_unfolder;

static bool clips_below(const gt_spaces *spaces, const gt_expression *expression, int k) {
    return expression->low > spaces->low[k] + BOUND_TOLERANCE * gt_action_half_range(spaces, k);
}

static bool clips_above(const gt_spaces *spaces, const gt_expression *expression, int k) {
    return expression->high < spaces->high[k] - BOUND_TOLERANCE * gt_action_half_range(spaces, k);
}

static bool clips_narrowly(const gt_rules *rules, const gt_spaces *spaces,
                           const gt_expression *expression, int k) {
    return spaces->continuous && !gt_sum_is_number(rules, expression->sum) &&
           (clips_below(spaces, expression, k) || clips_above(spaces, expression, k));
}

bool gt_rules_can_unfold(const gt_rules *rules, const gt_spaces *spaces) {
    for (int i = 0; i < rules->expression_count; i++) {
        if (clips_narrowly(rules, spaces, &rules->expressions[i], i % rules->outputs)) {
            return true;
        }
    }
    bool is_used[GT_OPERATOR_COUNT];
    return gt_rules_find_operators(rules, is_used);
}

static int new_feature(gt_rules_builder *builder) {
    return gt_builder_feature(
        builder, gt_arena_format(builder->arena, "_part_%d", builder->rules.variable_count));
}

static gt_sum weighted(gt_rules_builder *builder, int variable, double weight) {
    gt_builder_term(builder, variable, weight);
    return gt_builder_end_sum(builder);
}

/* The sum times `scale`, with the features of its operations in their place. */
static gt_sum linear_sum(rules_unfolder *unfolder, gt_sum sum, double scale) {
    for (int i = sum.first; i < sum.first + sum.count; i++) {
        const gt_term term = unfolder->rules->terms[i];
        if (term.weight != 0) {
            const bool is_operation = term.variable == GT_OPERATION;
            gt_builder_term(&unfolder->builder,
                            is_operation ? unfolder->features[term.operation] : term.variable,
                            scale * term.weight);
        }
    }
    return gt_builder_end_sum(&unfolder->builder);
}

static bool is_constant(const gt_rules *rules, gt_sum sum) {
    return !gt_sum_reads(rules, sum, GT_ANY_VARIABLE);
}

/* Adds the test that gives `feature`, which holds the first operand, the operation's value. */
static void add_kink(rules_unfolder *unfolder, const gt_operation *operation, int feature) {
    gt_rules_builder *builder = &unfolder->builder;
    const bool is_abs = operation->kind == GT_OP_ABS;
    const gt_sum left = weighted(builder, feature, 1);
    const gt_sum right =
        is_abs ? gt_builder_constant(builder, 0) : linear_sum(unfolder, operation->operands[1], 1);
    gt_builder_condition(builder, left, operation->kind == GT_OP_MIN ? GT_ABOVE : GT_BELOW, right);
    const int test = gt_builder_if(builder);
    gt_builder_assign(builder, feature,
                      is_abs ? weighted(builder, feature, -1)
                             : linear_sum(unfolder, operation->operands[1], 1));
    gt_builder_end_if(builder, test);
}

static void unfold_operations(rules_unfolder *unfolder, gt_sum sum);

/* Adds the statements that compute an operation, and returns their feature. */
static int unfold_operation(rules_unfolder *unfolder, const gt_operation *operation) {
    const gt_rules *rules = unfolder->rules;
    gt_rules_builder *builder = &unfolder->builder;
    const gt_sum first = operation->operands[0];
    const gt_sum second = operation->operands[gt_operation_arity(operation) - 1];
    const int feature = new_feature(builder);
    if (is_constant(rules, first) && is_constant(rules, second)) {
        const double value = gt_operation_value(rules, operation, NULL);
        gt_builder_assign(builder, feature, gt_builder_constant(builder, value));
        return feature;
    }
    for (int k = 0; k < gt_operation_arity(operation); k++) {
        unfold_operations(unfolder, operation->operands[k]);
    }
    gt_sum value = first;
    double scale = 1;
    if (operation->kind == GT_OP_MULTIPLY && is_constant(rules, first)) {
        value = second;
        scale = gt_sum_value(rules, first, NULL);
    } else if (operation->kind == GT_OP_MULTIPLY && is_constant(rules, second)) {
        scale = gt_sum_value(rules, second, NULL);
    } else if (operation->kind == GT_OP_DIVIDE && is_constant(rules, second)) {
        scale = 1 / gt_sum_value(rules, second, NULL);
    } else if (!gt_operators[operation->kind].is_piecewise_linear) {
        unfolder->smooth_line = builder->line;
    }
    gt_builder_assign(builder, feature, linear_sum(unfolder, value, scale));
    if (operation->kind == GT_OP_ABS || gt_is_min_or_max(operation->kind)) {
        add_kink(unfolder, operation, feature);
    }
    return feature;
}

static void unfold_operations(rules_unfolder *unfolder, gt_sum sum) {
    for (int i = sum.first; i < sum.first + sum.count; i++) {
        const gt_term term = unfolder->rules->terms[i];
        const gt_operation *operation = gt_term_operation(unfolder->rules, term);
        if (operation) {
            unfolder->features[term.operation] = unfold_operation(unfolder, operation);
        }
    }
}

static void add_bound(gt_rules_builder *builder, int feature, gt_comparison beyond, double bound) {
    gt_builder_threshold(builder, feature, beyond, bound);
    const int test = gt_builder_if(builder);
    gt_builder_assign(builder, feature, gt_builder_constant(builder, bound));
    gt_builder_end_if(builder, test);
}

/* Dimension `k` of a leaf, which keeps only the bounds that the task has too. */
static gt_expression unfold_clip(rules_unfolder *unfolder, gt_expression expression, int k) {
    gt_rules_builder *builder = &unfolder->builder;
    const bool is_narrow = clips_narrowly(unfolder->rules, unfolder->spaces, &expression, k);
    expression.sum = linear_sum(unfolder, expression.sum, 1);
    if (!is_narrow) {
        return expression;
    }
    const int feature = new_feature(builder);
    gt_builder_assign(builder, feature, expression.sum);
    if (clips_below(unfolder->spaces, &expression, k)) {
        add_bound(builder, feature, GT_BELOW, expression.low);
        expression.low = -INFINITY;
    }
    if (clips_above(unfolder->spaces, &expression, k)) {
        add_bound(builder, feature, GT_ABOVE, expression.high);
        expression.high = INFINITY;
    }
    expression.sum = weighted(builder, feature, 1);
    return expression;
}

static void unfold_return(rules_unfolder *unfolder, const gt_leaf *leaf) {
    const gt_rules *rules = unfolder->rules;
    for (int k = 0; rules->leaf_kind != GT_RETURNS_ACTION && k < rules->outputs; k++) {
        gt_builder_expression(&unfolder->builder,
                              unfold_clip(unfolder, *gt_leaf_expression(rules, leaf, k), k));
    }
    gt_builder_return_like(&unfolder->builder, rules, leaf);
}

static void unfold_list(rules_unfolder *unfolder, int list);

static void unfold_if(rules_unfolder *unfolder, const gt_statement *statement) {
    gt_rules_builder *builder = &unfolder->builder;
    for (int i = 0; i < statement->condition_count; i++) {
        const gt_condition *condition = gt_statement_condition(unfolder->rules, statement, i);
        const gt_sum left = linear_sum(unfolder, condition->left, 1);
        const gt_sum right = linear_sum(unfolder, condition->right, 1);
        gt_builder_condition(builder, left, condition->comparison, right);
        gt_builder_level(builder, condition->level);
    }
    const int test = gt_builder_if(builder);
    unfold_list(unfolder, statement->then);
    gt_builder_else(builder, test);
    unfold_list(unfolder, statement->otherwise);
    gt_builder_end_if(builder, test);
}

static void unfold_list(rules_unfolder *unfolder, int list) {
    const gt_rules *rules = unfolder->rules;
    for (int index = list; index != GT_NONE; index = rules->statements[index].next) {
        const gt_statement *statement = &rules->statements[index];
        unfolder->builder.line = statement->line;
        gt_sum sum;
        for (int i = 0; gt_statement_sum(rules, index, i, &sum); i++) {
            unfold_operations(unfolder, sum);
        }
        if (statement->kind == GT_IF) {
            unfold_if(unfolder, statement);
        } else if (statement->kind == GT_ASSIGN) {
            gt_builder_assign(&unfolder->builder, statement->target,
                              linear_sum(unfolder, statement->value, 1));
        } else {
            unfold_return(unfolder, &statement->leaf);
        }
    }
}

gt_status gt_rules_unfold(const gt_rules *rules, const gt_spaces *spaces, const char *where,
                          gt_arena *arena, gt_rules **unfolded, gt_error *error) {
    rules_unfolder unfolder = {
        .rules = rules,
        .spaces = spaces,
        .builder = gt_builder_start_like(rules, arena),
        .features = GT_NEW(arena, int, rules->operation_count),
        .smooth_line = GT_NONE,
    };
    GT_TRY(gt_arena_check(arena, error));
    unfold_list(&unfolder, rules->first);
    if (unfolder.smooth_line != GT_NONE) {
        return GT_REFUSE(error,
                         "%s:%d: this line cannot be softened: it rests on too many features and "
                         "branches; shorten the rules",
                         where, unfolder.smooth_line);
    }
    return gt_error_at(gt_builder_finish(&unfolder.builder, unfolded, error), where, error);
}
