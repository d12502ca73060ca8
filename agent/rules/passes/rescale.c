#include "rules/passes/rescale.h"

#include "rules/passes/tidy.h"

typedef struct {
    gt_rules *rules;
    const gt_profile *profile;
    bool equates_feature; /* whether any == reads a feature */
} rescale_pass;

/* The change of one feature: the old one is factor * the new one + shift. */
typedef struct {
    const rescale_pass *pass;
    int feature;
    int assignment_count;
    int busiest; /* of its assignments that read a variable, the one that runs most often */
    /* The one variable that `busiest` reads, unless the text assigns that later; else GT_NONE. */
    int source;
    double factor, shift;
} feature_change;

/* The term that moves the sum most over the profile's observations, or NULL if it is a number. */
static const gt_term *heaviest_term(const rescale_pass *pass, gt_sum sum) {
    const gt_term *heaviest = NULL;
    double greatest_effect = -1;
    for (int index = sum.first; index < sum.first + sum.count; index++) {
        const gt_term *term = &pass->rules->terms[index];
        if (term->variable == GT_CONSTANT || term->weight == 0) {
            continue;
        }
        /* The standard deviation is NaN for a term that never ran. */
        const double std = gt_moments_std(&pass->profile->inputs[index]);
        const double effect = std > 0 ? fabs(term->weight) * std : 0;
        if (effect > greatest_effect) {
            heaviest = term;
            greatest_effect = effect;
        }
    }
    return heaviest;
}

static double sum_of_constants(const gt_rules *rules, gt_sum sum) {
    double total = 0;
    for (int index = sum.first; index < sum.first + sum.count; index++) {
        if (rules->terms[index].variable == GT_CONSTANT) {
            total += rules->terms[index].weight;
        }
    }
    return total;
}

static void divide_sum(gt_rules *rules, gt_sum sum, double divisor) {
    for (int index = sum.first; index < sum.first + sum.count; index++) {
        rules->terms[index].weight /= divisor;
    }
}

static void survey_assignment(void *context, int index) {
    feature_change *change = context;
    const gt_rules *rules = change->pass->rules;
    const gt_statement *statement = &rules->statements[index];
    if (statement->kind != GT_ASSIGN) {
        return;
    }
    if (statement->target == change->source) {
        change->source = GT_NONE;
    }
    if (statement->target != change->feature) {
        return;
    }
    change->assignment_count++;
    const double *visits = change->pass->profile->visits;
    if (!gt_sum_is_number(rules, statement->value) &&
        (change->busiest == GT_NONE || visits[index] > visits[change->busiest])) {
        const gt_term *only = gt_sum_only_variable(rules, statement->value);
        change->busiest = index;
        change->source = only ? only->variable : GT_NONE;
    }
}

static void substitute_in_sum(void *context, gt_sum sum) {
    const feature_change *change = context;
    gt_rules *rules = change->pass->rules;
    const bool is_alias = change->assignment_count == 1 && change->source != GT_NONE;
    for (int index = sum.first; index < sum.first + sum.count; index++) {
        gt_term *term = &rules->terms[index];
        if (term->variable != change->feature) {
            continue;
        }
        gt_sum_constant(rules, sum)->weight += term->weight * change->shift;
        term->weight *= change->factor;
        if (is_alias) {
            term->variable = change->source;
        }
    }
}

static void substitute_in_statement(void *context, int index) {
    const feature_change *change = context;
    gt_rules *rules = change->pass->rules;
    gt_sum sum;
    for (int i = 0; gt_statement_sum(rules, index, i, &sum); i++) {
        gt_sum_visit(rules, sum, substitute_in_sum, context);
    }
    const gt_statement *statement = &rules->statements[index];
    if (statement->kind == GT_ASSIGN && statement->target == change->feature) {
        gt_sum_constant(rules, statement->value)->weight -= change->shift;
        divide_sum(rules, statement->value, change->factor);
    }
}

static void rescale_feature(const rescale_pass *pass, int feature) {
    gt_rules *rules = pass->rules;
    feature_change change = {
        .pass = pass, .feature = feature, .busiest = GT_NONE, .source = GT_NONE};
    gt_rules_visit(rules, rules->first, survey_assignment, &change);
    if (change.busiest == GT_NONE) {
        return;
    }
    const gt_sum value = rules->statements[change.busiest].value;
    change.factor = heaviest_term(pass, value)->weight;
    change.shift = sum_of_constants(rules, value);
    gt_rules_visit(rules, rules->first, substitute_in_statement, &change);
}

static void rescale_condition(const rescale_pass *pass, gt_condition *condition) {
    gt_rules *rules = pass->rules;
    gt_term *left_constant = gt_sum_constant(rules, condition->left);
    gt_sum_constant(rules, condition->right)->weight -= left_constant->weight;
    left_constant->weight = 0;

    const gt_term *heaviest = heaviest_term(pass, condition->left);
    if (!heaviest) {
        return;
    }
    const double divisor = heaviest->weight;
    divide_sum(rules, condition->left, divisor);
    divide_sum(rules, condition->right, divisor);
    if (divisor < 0) {
        condition->comparison = gt_comparison_mirror(condition->comparison);
    }
}

static void rescale_test(void *context, int index) {
    const rescale_pass *pass = context;
    const gt_statement *statement = &pass->rules->statements[index];
    for (int i = 0; i < statement->condition_count; i++) {
        gt_condition *condition = gt_statement_condition(pass->rules, statement, i);
        if (gt_comparison_is_order(condition->comparison)) {
            rescale_condition(pass, condition);
        }
    }
}

static void find_equated_feature(void *context, int index) {
    rescale_pass *pass = context;
    const gt_rules *rules = pass->rules;
    const gt_statement *statement = &rules->statements[index];
    for (int i = 0; i < statement->condition_count; i++) {
        const gt_condition *condition = gt_statement_condition(rules, statement, i);
        if (!gt_comparison_is_order(condition->comparison) &&
            (gt_list_changes_sum(rules, rules->first, condition->left) ||
             gt_list_changes_sum(rules, rules->first, condition->right))) {
            pass->equates_feature = true;
        }
    }
}

void gt_rules_rescale(gt_rules *rules, const gt_profile *profile) {
    rescale_pass pass = {.rules = rules, .profile = profile};
    gt_rules_visit(rules, rules->first, find_equated_feature, &pass);
    if (!pass.equates_feature) {
        for (int i = gt_rules_argument_count(rules); i < rules->variable_count; i++) {
            rescale_feature(&pass, i);
        }
    }
    gt_rules_visit(rules, rules->first, rescale_test, &pass);
    gt_rules_tidy(rules);
}
