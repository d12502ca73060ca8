/* Natural sizes for features and conditions. No action changes, beyond rounding. */
#include "rules/evaluate.h"
#include "rules/passes/edits.h"

typedef struct {
    gt_rules *rules;
    const gt_profile *profile;
    int feature;
    int assignments;
    int busiest;          /* assignment that has a variable */
    double factor, shift; /* the old feature is factor * new + shift */
    int same_as;          /* the argument that replaces it, or GT_NONE */
} scaler;

/* The term that moves the sum most, or NULL. */
static const gt_term *heaviest(const scaler *state, gt_sum sum) {
    const gt_term *found = NULL;
    double greatest = -1;
    for (int at = sum.first; at + 1 < sum.first + sum.count; at++) {
        const gt_term *term = &state->rules->terms[at];
        double spread = gt_moments_std(&state->profile->inputs[at]);
        double pull = fabs(term->weight) * (spread > 0 ? spread : 0);
        if (term->weight != 0 && pull > greatest) {
            found = term;
            greatest = pull;
        }
    }
    return found;
}

static void divide(gt_rules *rules, gt_sum sum, double divisor) {
    for (int at = sum.first; at < sum.first + sum.count; at++) {
        rules->terms[at].weight /= divisor;
    }
}

static void find_assignments(void *context, int at) {
    scaler *state = context;
    const gt_statement *statement = &state->rules->statements[at];
    const double *visits = state->profile->visits;
    if (statement->kind == GT_ASSIGN && statement->target == state->feature) {
        state->assignments++;
        if (heaviest(state, statement->value) &&
            (state->busiest == GT_NONE || visits[at] > visits[state->busiest])) {
            state->busiest = at;
        }
    }
}

static void substitute(void *context, int at) {
    scaler *state = context;
    gt_rules *rules = state->rules;
    const gt_statement *statement = &rules->statements[at];
    gt_sum sum;
    for (int index = 0; gt_statement_sum(rules, at, index, &sum); index++) {
        gt_term *constant = gt_sum_constant(rules, sum);
        for (gt_term *term = &rules->terms[sum.first]; term < constant; term++) {
            if (term->variable == state->feature) {
                constant->weight += term->weight * state->shift;
                term->weight *= state->factor;
                term->variable = state->same_as == GT_NONE ? term->variable : state->same_as;
            }
        }
        if (statement->kind == GT_ASSIGN && statement->target == state->feature) {
            constant->weight -= state->shift;
            divide(rules, sum, state->factor);
        }
    }
}

static void rescale_condition(void *context, int at) {
    scaler *state = context;
    gt_rules *rules = state->rules;
    if (rules->statements[at].kind != GT_IF) {
        return;
    }
    gt_condition *condition = &rules->conditions[rules->statements[at].first_condition];
    gt_sum_constant(rules, condition->right)->weight -=
        gt_sum_constant(rules, condition->left)->weight;
    gt_sum_constant(rules, condition->left)->weight = 0;
    const gt_term *term = heaviest(state, condition->left);
    const double divisor = term ? term->weight : 1;
    const gt_comparison mirrored[] = {GT_ABOVE, GT_AT_LEAST, GT_BELOW, GT_AT_MOST};
    divide(rules, condition->left, divisor);
    divide(rules, condition->right, divisor);
    condition->comparison = divisor < 0 ? mirrored[condition->comparison] : condition->comparison;
}

void gt_rules_rescale(gt_rules *rules, const gt_profile *profile) {
    for (int feature = rules->inputs; feature < rules->variable_count; feature++) {
        scaler state = {rules, profile, feature, .busiest = GT_NONE};
        gt_rules_visit(rules, rules->first, find_assignments, &state);
        if (state.busiest != GT_NONE) {
            gt_sum value = rules->statements[state.busiest].value;
            const gt_term *only = gt_sum_only_variable(rules, value);
            state.factor = heaviest(&state, value)->weight;
            state.shift = gt_sum_constant(rules, value)->weight;
            state.same_as = only && state.assignments == 1 ? only->variable : GT_NONE;
            gt_rules_visit(rules, rules->first, substitute, &state);
        }
    }
    gt_rules_visit(rules, rules->first, rescale_condition, &(scaler){rules, profile});
    gt_rules_tidy(rules);
}
