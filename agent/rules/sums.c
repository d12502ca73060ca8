/* Questions about one sum, and the operations within it. */
#include "rules/rules.h"

static bool varies(const gt_term *term) {
    return term->weight != 0 && term->variable != GT_CONSTANT;
}

bool gt_sum_is_number(const gt_rules *rules, gt_sum sum) {
    for (int i = 0; i < sum.count; i++) {
        if (varies(&rules->terms[sum.first + i])) {
            return false;
        }
    }
    return true;
}

bool gt_sum_is_linear(const gt_rules *rules, gt_sum sum) {
    for (int i = 0; i < sum.count; i++) {
        if (gt_term_operation(rules, rules->terms[sum.first + i])) {
            return false;
        }
    }
    return true;
}

int gt_sum_count_inputs(const gt_rules *rules, gt_sum sum) {
    int count = 0;
    for (int i = sum.first; i < sum.first + sum.count; i++) {
        count += gt_term_is_input(rules, rules->terms[i]) ? 1 : 0;
    }
    return count;
}

gt_term *gt_sum_only_variable(const gt_rules *rules, gt_sum sum) {
    gt_term *found = NULL;
    for (int i = 0; i < sum.count; i++) {
        gt_term *term = &rules->terms[sum.first + i];
        if (!varies(term)) {
            continue;
        }
        if (found || term->variable == GT_OPERATION) {
            return NULL;
        }
        found = term;
    }
    return found;
}

/* Moves `*index` past the sum's next term that is printed and gives that, or returns NULL. */
static gt_term *next_term(const gt_rules *rules, gt_sum sum, int *index) {
    while (*index < sum.count) {
        gt_term *term = &rules->terms[sum.first + *index];
        ++*index;
        if (term->weight != 0) {
            return term;
        }
    }
    return NULL;
}

int gt_sum_count_terms(const gt_rules *rules, gt_sum sum) {
    int count = 0;
    for (int index = 0; next_term(rules, sum, &index);) {
        count++;
    }
    return count;
}

gt_term *gt_sum_only_term(const gt_rules *rules, gt_sum sum) {
    int index = 0;
    gt_term *first = next_term(rules, sum, &index);
    return next_term(rules, sum, &index) ? NULL : first;
}

const gt_operation *gt_sum_only_operation(const gt_rules *rules, gt_sum sum) {
    const gt_term *term = gt_sum_only_term(rules, sum);
    return term && term->weight == 1 ? gt_term_operation(rules, *term) : NULL;
}

bool gt_sum_is_name(const gt_rules *rules, gt_sum sum) {
    const gt_term *term = gt_sum_only_term(rules, sum);
    return term && term->weight == 1 && term->variable >= 0;
}

bool gt_terms_alike(const gt_rules *rules, gt_term first, gt_term second) {
    if (first.variable != GT_OPERATION || second.variable != GT_OPERATION) {
        return first.variable == second.variable;
    }
    const gt_operation *a = &rules->operations[first.operation];
    const gt_operation *b = &rules->operations[second.operation];
    bool is_alike = a->kind == b->kind && a->exponent == b->exponent;
    for (int k = 0; is_alike && k < gt_operation_arity(a); k++) {
        is_alike = gt_sums_equal(rules, a->operands[k], b->operands[k]);
    }
    return is_alike;
}

bool gt_sums_equal(const gt_rules *rules, gt_sum first, gt_sum second) {
    int first_index = 0;
    int second_index = 0;
    for (;;) {
        const gt_term *a = next_term(rules, first, &first_index);
        const gt_term *b = next_term(rules, second, &second_index);
        if (!a || !b) {
            return !a && !b;
        }
        if (a->weight != b->weight || !gt_terms_alike(rules, *a, *b)) {
            return false;
        }
    }
}

void gt_sum_visit(const gt_rules *rules, gt_sum sum, gt_sum_visitor visit, void *context) {
    visit(context, sum);
    for (int i = sum.first; i < sum.first + sum.count; i++) {
        const gt_operation *operation = gt_term_operation(rules, rules->terms[i]);
        for (int k = 0; operation && k < gt_operation_arity(operation); k++) {
            gt_sum_visit(rules, operation->operands[k], visit, context);
        }
    }
}

bool gt_sum_reads(const gt_rules *rules, gt_sum sum, int variable) {
    for (int i = sum.first; i < sum.first + sum.count; i++) {
        const gt_term term = rules->terms[i];
        if (term.weight != 0 && term.variable >= 0 &&
            (variable == GT_ANY_VARIABLE || term.variable == variable)) {
            return true;
        }
        const gt_operation *operation = gt_term_operation(rules, term);
        for (int k = 0; operation && k < gt_operation_arity(operation); k++) {
            if (gt_sum_reads(rules, operation->operands[k], variable)) {
                return true;
            }
        }
    }
    return false;
}

int gt_operation_depth(const gt_rules *rules, const gt_operation *operation) {
    int depth = 0;
    for (int k = 0; k < gt_operation_arity(operation); k++) {
        const gt_sum operand = operation->operands[k];
        for (int i = operand.first; i < operand.first + operand.count; i++) {
            const gt_operation *inner = gt_term_operation(rules, rules->terms[i]);
            if (inner) {
                const int inner_depth = gt_operation_depth(rules, inner);
                depth = GT_MAX(depth, inner_depth);
            }
        }
    }
    return 1 + depth;
}

bool gt_operand_is_scale(const gt_rules *rules, const gt_operation *operation, int operand) {
    if (operation->kind != GT_OP_MULTIPLY && operation->kind != GT_OP_DIVIDE) {
        return false;
    }
    if (!gt_sum_reads(rules, operation->operands[1], GT_ANY_VARIABLE)) {
        return operand == 1;
    }
    return operand == 0 && operation->kind == GT_OP_MULTIPLY &&
           !gt_sum_reads(rules, operation->operands[0], GT_ANY_VARIABLE);
}

bool gt_operation_is_curved(const gt_rules *rules, const gt_operation *operation) {
    if (gt_operators[operation->kind].is_piecewise_linear ||
        gt_operand_is_scale(rules, operation, 0) || gt_operand_is_scale(rules, operation, 1)) {
        return false;
    }
    return gt_sum_reads(rules, operation->operands[0], GT_ANY_VARIABLE) ||
           (gt_operation_arity(operation) == 2 &&
            gt_sum_reads(rules, operation->operands[1], GT_ANY_VARIABLE));
}

bool gt_operation_can_raise(const gt_rules *rules, const gt_operation *operation) {
    /* The parser has refused those that raise whatever the variables are. */
    return gt_operators[operation->kind].fault && gt_operation_is_curved(rules, operation);
}

bool gt_term_is_tunable(const gt_rules *rules, gt_sum sum, int index) {
    const gt_term term = rules->terms[index];
    if (term.variable == GT_CONSTANT || (term.weight != 1 && term.weight != -1)) {
        return term.weight != 0;
    }
    const bool is_argument = term.variable >= 0 && term.variable < gt_rules_argument_count(rules);
    return is_argument && !gt_sum_only_term(rules, sum);
}
