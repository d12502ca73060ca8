#include "rules/size.h"

#include "rules/evaluate.h"

#include <math.h>

typedef struct {
    const gt_rules *rules;
    gt_size size;
} size_counter;

static int count_numbers(const gt_rules *rules, gt_sum sum) {
    return gt_sum_is_name(rules, sum) ? 0 : gt_sum_count_terms(rules, sum);
}

static int count_bound(double bound) {
    return isfinite(bound) && bound != 0 ? 1 : 0;
}

static bool is_axis_aligned(const gt_rules *rules, const gt_condition *condition) {
    return (gt_sum_is_name(rules, condition->left) && gt_sum_is_number(rules, condition->right)) ||
           (gt_sum_is_number(rules, condition->left) && gt_sum_is_name(rules, condition->right));
}

static int count_leaf_numbers(const gt_rules *rules, const gt_leaf *leaf) {
    if (rules->leaf_kind == GT_RETURNS_ACTION) {
        return 0;
    }
    /* A prediction that comes with a state is a row of numbers, and its zeros count too. */
    if (rules->memory > 0) {
        return rules->outputs;
    }
    int numbers = 0;
    for (int k = 0; k < rules->outputs; k++) {
        const gt_expression *expression = gt_leaf_expression(rules, leaf, k);
        numbers += count_numbers(rules, expression->sum);
        /* A constant is printed already clipped, without its bounds. */
        if (!gt_sum_is_number(rules, expression->sum)) {
            numbers += count_bound(expression->low) + count_bound(expression->high);
        }
    }
    return numbers;
}

/* A coefficient of 1 or -1 is not printed. */
static int count_literals(const gt_rules *rules, gt_sum sum) {
    int literals = 0;
    for (int i = 0; i < sum.count; i++) {
        const gt_term term = rules->terms[sum.first + i];
        if (term.weight != 0 && (term.variable == GT_CONSTANT || fabs(term.weight) != 1)) {
            literals++;
        }
    }
    return literals;
}

static int count_leaf_literals(const gt_rules *rules, const gt_leaf *leaf) {
    int literals = leaf->next_state > 0 ? 1 : 0;
    for (int k = 0; rules->leaf_kind != GT_RETURNS_ACTION && k < rules->outputs; k++) {
        const gt_expression *expression = gt_leaf_expression(rules, leaf, k);
        if (!gt_sum_is_number(rules, expression->sum)) {
            literals += count_literals(rules, expression->sum) + count_bound(expression->low) +
                        count_bound(expression->high);
        } else if (gt_expression_value(rules, expression, NULL) != 0) {
            literals++;
        }
    }
    return literals;
}

static void count_statement(void *context, int index) {
    size_counter *counter = context;
    const gt_rules *rules = counter->rules;
    const gt_statement *statement = &rules->statements[index];
    gt_size *size = &counter->size;
    switch (statement->kind) {
    case GT_IF:
        for (int i = 0; i < statement->condition_count; i++) {
            const gt_condition *condition = gt_statement_condition(rules, statement, i);
            size->conditions++;
            if (!is_axis_aligned(rules, condition)) {
                size->oblique++;
            }
            size->numbers +=
                count_numbers(rules, condition->left) + count_numbers(rules, condition->right);
            size->literals +=
                count_literals(rules, condition->left) + count_literals(rules, condition->right);
        }
        break;
    case GT_ASSIGN:
        size->numbers += count_numbers(rules, statement->value);
        size->literals += count_literals(rules, statement->value);
        break;
    case GT_RETURN:
        size->numbers += count_leaf_numbers(rules, &statement->leaf);
        size->literals += count_leaf_literals(rules, &statement->leaf);
        size->fallbacks += statement->leaf.fallback_count;
        break;
    }
}

gt_size gt_rules_size(const gt_rules *rules) {
    size_counter counter = {.rules = rules};
    gt_rules_visit(rules, rules->first, count_statement, &counter);
    return counter.size;
}
