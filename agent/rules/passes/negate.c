#include "rules/passes/negate.h"

typedef struct {
    gt_rules *rules;
    int feature;
    int signless_reads; /* those that need no minus sign afterwards */
} negation;

static bool is_feature(const negation *pass, gt_sum sum) {
    return gt_sum_is_name(pass->rules, sum) && gt_sum_reads(pass->rules, sum, pass->feature);
}

static bool is_threshold(const negation *pass, const gt_condition *condition) {
    return is_feature(pass, condition->left) && gt_sum_is_number(pass->rules, condition->right);
}

static void count_magnitudes(void *context, gt_sum sum) {
    negation *pass = context;
    for (int i = sum.first; i < sum.first + sum.count; i++) {
        const gt_operation *operation = gt_term_operation(pass->rules, pass->rules->terms[i]);
        if (operation && operation->kind == GT_OP_ABS && is_feature(pass, operation->operands[0])) {
            pass->signless_reads++;
        }
    }
}

static void count_thresholds(void *context, int index) {
    negation *pass = context;
    const gt_statement *statement = &pass->rules->statements[index];
    for (int i = 0; i < statement->condition_count; i++) {
        if (is_threshold(pass, gt_statement_condition(pass->rules, statement, i))) {
            pass->signless_reads++;
        }
    }
}

static void negate_sum(gt_rules *rules, gt_sum sum) {
    for (int i = sum.first; i < sum.first + sum.count; i++) {
        rules->terms[i].weight = 0 - rules->terms[i].weight;
    }
}

static void negate_in_statement(void *context, int index) {
    const negation *pass = context;
    const gt_statement *statement = &pass->rules->statements[index];
    if (statement->kind == GT_ASSIGN && statement->target == pass->feature) {
        negate_sum(pass->rules, statement->value);
    }
    for (int i = 0; i < statement->condition_count; i++) {
        gt_condition *condition = gt_statement_condition(pass->rules, statement, i);
        if (is_threshold(pass, condition)) {
            condition->comparison = gt_comparison_mirror(condition->comparison);
            negate_sum(pass->rules, condition->right);
        }
    }
}

bool gt_rules_negate_feature(gt_rules *rules, int feature) {
    negation pass = {.rules = rules, .feature = feature};
    gt_rules_visit_sums(rules, count_magnitudes, &pass);
    gt_rules_visit(rules, rules->first, count_thresholds, &pass);
    if (gt_rules_count_reads(rules, feature) != pass.signless_reads) {
        return false;
    }
    gt_rules_visit(rules, rules->first, negate_in_statement, &pass);
    return true;
}
