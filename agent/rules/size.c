#include "rules/size.h"

#include "rules/evaluate.h"

#include <math.h>

typedef struct {
    const gt_rules *rules;
    gt_size size;
} size_counter;

static bool is_choice(const gt_rules *rules, const gt_operation *operation) {
    if (operation && operation->kind == GT_OP_ABS) {
        return gt_sum_count_terms(rules, operation->operands[0]) > 1;
    }
    return operation && gt_is_min_or_max(operation->kind) &&
           !gt_sum_is_number(rules, operation->operands[0]) &&
           !gt_sum_is_number(rules, operation->operands[1]);
}

/* Counts a sum's own terms, and not those of its operations. */
static void count_sum(void *context, gt_sum sum) {
    size_counter *counter = context;
    const gt_rules *rules = counter->rules;
    const bool is_name = gt_sum_is_name(rules, sum);
    for (int i = 0; i < sum.count; i++) {
        const gt_term term = rules->terms[sum.first + i];
        if (term.weight == 0) {
            continue;
        }
        /* A coefficient of 1 or -1 is not printed. */
        const bool is_printed = term.variable == GT_CONSTANT || fabs(term.weight) != 1;
        if (is_printed) {
            counter->size.literals++;
        }
        if (is_printed || (term.variable != GT_OPERATION && !is_name)) {
            counter->size.numbers++;
        }
        if (term.variable != GT_CONSTANT) {
            counter->size.terms++;
        }
        if (is_choice(rules, gt_term_operation(rules, term))) {
            counter->size.choices++;
        }
    }
}

static void count_whole_sum(size_counter *counter, gt_sum sum) {
    gt_sum_visit(counter->rules, sum, count_sum, counter);
}

static int count_bound(double bound) {
    return isfinite(bound) && bound != 0 ? 1 : 0;
}

static bool is_axis_aligned(const gt_rules *rules, const gt_condition *condition) {
    return (gt_sum_is_name(rules, condition->left) && gt_sum_is_number(rules, condition->right)) ||
           (gt_sum_is_number(rules, condition->left) && gt_sum_is_name(rules, condition->right));
}

static void count_leaf(size_counter *counter, const gt_leaf *leaf) {
    const gt_rules *rules = counter->rules;
    gt_size *size = &counter->size;
    size->fallbacks += leaf->fallback_count;
    size->literals += leaf->next_state > 0 ? 1 : 0;
    for (int k = 0; rules->leaf_kind != GT_RETURNS_ACTION && k < rules->outputs; k++) {
        const gt_expression *expression = gt_leaf_expression(rules, leaf, k);
        if (!gt_sum_is_number(rules, expression->sum)) {
            const int bounds = count_bound(expression->low) + count_bound(expression->high);
            count_whole_sum(counter, expression->sum);
            size->numbers += bounds;
            size->literals += bounds;
            continue;
        }
        /* A constant is printed already clipped, without its bounds. */
        size->literals += gt_expression_value(rules, expression, NULL) != 0 ? 1 : 0;
        /* A prediction that comes with a state is a row of numbers, and its zeros count too. */
        size->numbers +=
            gt_rules_are_state_machine(rules) ? 1 : gt_sum_count_terms(rules, expression->sum);
    }
    for (int i = 0; rules->start && i < rules->memory; i++) {
        count_whole_sum(counter, gt_leaf_update(rules, leaf, i));
    }
}

static void count_statement(void *context, int index) {
    size_counter *counter = context;
    const gt_rules *rules = counter->rules;
    const gt_statement *statement = &rules->statements[index];
    switch (statement->kind) {
    case GT_IF:
        for (int i = 0; i < statement->condition_count; i++) {
            const gt_condition *condition = gt_statement_condition(rules, statement, i);
            counter->size.conditions++;
            if (!is_axis_aligned(rules, condition)) {
                counter->size.oblique++;
            }
            if (!gt_condition_continues_chain(rules, statement, i)) {
                count_whole_sum(counter, condition->left);
            }
            count_whole_sum(counter, condition->right);
        }
        break;
    case GT_ASSIGN:
        counter->size.assignments++;
        count_whole_sum(counter, statement->value);
        break;
    case GT_RETURN:
        count_leaf(counter, &statement->leaf);
        break;
    }
}

gt_size gt_rules_size(const gt_rules *rules) {
    size_counter counter = {.rules = rules};
    gt_rules_visit(rules, rules->first, count_statement, &counter);
    for (int i = 0; rules->start && i < rules->memory; i++) {
        counter.size.numbers += rules->start[i] != 0 ? 1 : 0;
        counter.size.literals += rules->start[i] != 0 ? 1 : 0;
    }
    return counter.size;
}

double gt_complexity(gt_size size) {
    return 1.5 * (size.conditions + size.choices) +
           0.5 * (size.literals + size.terms + size.fallbacks) + 0.25 * size.assignments +
           10 * size.flags + 2 * size.remembered;
}
