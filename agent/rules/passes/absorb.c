#include "rules/passes/absorb.h"

#include <math.h>

typedef struct {
    gt_rules *rules;
    int feature;
    bool has_constant; /* whether any assignment has one */
    double factor, shift;
    bool has_free_scales; /* whether only the sign of the feature matters */
} absorption;

static void find_constant(void *context, int index) {
    absorption *pass = context;
    const gt_statement *statement = &pass->rules->statements[index];
    if (statement->kind == GT_ASSIGN && statement->target == pass->feature &&
        gt_sum_constant(pass->rules, statement->value)->weight != 0) {
        pass->has_constant = true;
    }
}

/* An operation with no coefficient passes the factor on to its operands, as in algebra.h. */
static void scale_sum(gt_rules *rules, gt_sum sum, double factor) {
    for (int i = sum.first; i < sum.first + sum.count; i++) {
        gt_term *term = &rules->terms[i];
        const gt_operation *operation = gt_term_operation(rules, *term);
        const int scaled = operation && fabs(term->weight) == 1
                               ? gt_operators[operation->kind].scaled_operands
                               : 0;
        for (int k = 0; k < scaled; k++) {
            scale_sum(rules, operation->operands[k], fabs(factor));
        }
        term->weight *= scaled > 0 ? copysign(1, factor) : factor;
    }
}

static void change_assignment(void *context, int index) {
    const absorption *pass = context;
    const gt_statement *statement = &pass->rules->statements[index];
    if (statement->kind != GT_ASSIGN || statement->target != pass->feature) {
        return;
    }
    scale_sum(pass->rules, statement->value, pass->factor);
    gt_sum_constant(pass->rules, statement->value)->weight += pass->shift;
    gt_term *first = &pass->rules->terms[statement->value.first];
    if (pass->has_free_scales && first->variable != GT_OPERATION && first->weight != 0) {
        scale_sum(pass->rules, statement->value, 1 / fabs(first->weight));
        first->weight = copysign(1, first->weight);
    }
}

static void absorb_feature(gt_rules *rules, int reader, int sum_index, gt_term *term) {
    absorption pass = {.rules = rules, .feature = term->variable, .factor = term->weight};
    if (gt_rules_count_reads(rules, pass.feature) > 1 ||
        gt_rules_count_assignments(rules, pass.feature) == 1) {
        return;
    }
    gt_rules_visit(rules, rules->first, find_constant, &pass);
    const gt_statement *statement = &rules->statements[reader];
    if (statement->kind == GT_IF) {
        const gt_condition *condition = gt_statement_condition(rules, statement, sum_index / 2);
        if (!gt_comparison_is_order(condition->comparison) ||
            !gt_sum_is_number(rules, condition->right)) {
            return;
        }
        double *threshold = &gt_sum_constant(rules, condition->right)->weight;
        if (pass.has_constant) {
            pass.shift = -*threshold;
            *threshold = 0;
        }
        pass.has_free_scales =
            *threshold == 0 && gt_sum_constant(rules, condition->left)->weight == 0;
    }
    term->weight = 1;
    gt_rules_visit(rules, rules->first, change_assignment, &pass);
}

static void absorb_in_statement(void *context, int index) {
    gt_rules *rules = context;
    gt_sum sum;
    for (int i = 0;
         rules->statements[index].kind != GT_ASSIGN && gt_statement_sum(rules, index, i, &sum);
         i++) {
        gt_term *term = gt_sum_only_variable(rules, sum);
        if (term && term->variable >= gt_rules_argument_count(rules) &&
            gt_is_numbered_name(rules->names[term->variable])) {
            absorb_feature(rules, index, i, term);
        }
    }
}

void gt_rules_absorb_readers(gt_rules *rules) {
    gt_rules_visit(rules, rules->first, absorb_in_statement, rules);
}
