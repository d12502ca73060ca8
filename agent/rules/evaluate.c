#include "rules/evaluate.h"

#include "base/floats.h"
#include "rules/masks.h"

gt_status gt_profile_init(gt_profile *profile, const gt_rules *rules, gt_arena *arena,
                          gt_error *error) {
    *profile = (gt_profile){
        .visits = GT_NEW(arena, double, rules->statement_count),
        .passes = GT_NEW(arena, double, rules->statement_count),
        .choices = GT_NEW(arena, double, rules->statement_count),
        .fallbacks = GT_NEW(arena, double, rules->fallback_count),
        .inputs = GT_NEW(arena, gt_moments, rules->term_count),
    };
    return gt_arena_check(arena, error);
}

static inline double add_up(const gt_rules *rules, gt_sum sum, const double *values,
                            gt_profile *profile) {
    double total = 0;
    for (int index = sum.first; index < sum.first + sum.count; index++) {
        const gt_term term = rules->terms[index];
        if (term.variable == GT_CONSTANT) {
            total += term.weight;
            if (profile) {
                gt_moments_add(&profile->inputs[index], total);
            }
        } else if (term.weight != 0) {
            total += term.weight * values[term.variable];
            if (profile) {
                gt_moments_add(&profile->inputs[index], values[term.variable]);
            }
        }
    }
    return total;
}

double gt_sum_value(const gt_rules *rules, gt_sum sum, const double *values) {
    return add_up(rules, sum, values, NULL);
}

double gt_expression_value(const gt_rules *rules, const gt_expression *expression,
                           const double *values) {
    return gt_clamp(gt_sum_value(rules, expression->sum, values), expression->low,
                    expression->high);
}

/* As Python's `and`, it stops at the first condition that fails. */
static inline bool test_holds(const gt_rules *rules, const gt_statement *statement,
                              const double *values, gt_profile *profile) {
    for (int i = 0; i < statement->condition_count; i++) {
        const gt_condition *condition = gt_statement_condition(rules, statement, i);
        const double left = add_up(rules, condition->left, values, profile);
        const double right = add_up(rules, condition->right, values, profile);
        if (!gt_compare(left, condition->comparison, right)) {
            return false;
        }
    }
    return true;
}

/* Gives the return that is reached, or NULL if the list ends without one. */
static const gt_statement *run_list(const gt_rules *rules, int list, double *values,
                                    gt_profile *profile) {
    for (int index = list; index != GT_NONE; index = rules->statements[index].next) {
        const gt_statement *statement = &rules->statements[index];
        if (profile) {
            profile->visits[index]++;
        }
        if (statement->kind == GT_RETURN) {
            return statement;
        }
        if (statement->kind == GT_ASSIGN) {
            values[statement->target] = add_up(rules, statement->value, values, profile);
            continue;
        }
        const bool held = test_holds(rules, statement, values, profile);
        if (profile && held) {
            profile->passes[index]++;
        }
        const gt_statement *reached =
            run_list(rules, held ? statement->then : statement->otherwise, values, profile);
        if (reached) {
            return reached;
        }
    }
    return NULL;
}

const gt_leaf *gt_rules_run(const gt_rules *rules, double *values, gt_profile *profile) {
    return &run_list(rules, rules->first, values, profile)->leaf;
}

void gt_leaf_outputs(const gt_rules *rules, const gt_leaf *leaf, const double *values,
                     double *outputs) {
    for (int k = 0; k < rules->outputs; k++) {
        if (rules->leaf_kind == GT_RETURNS_ACTION) {
            outputs[k] = rules->action_start + k == leaf->action ? 1 : 0;
        } else {
            outputs[k] = gt_expression_value(rules, gt_leaf_expression(rules, leaf, k), values);
        }
    }
}

static void count_choice(const gt_rules *rules, const gt_statement *reached, const uint8_t *allowed,
                         gt_profile *profile) {
    const gt_leaf *leaf = &reached->leaf;
    const int rank = allowed && rules->has_masks ? gt_leaf_first_allowed(rules, leaf, allowed) : 0;
    if (rank == 0) {
        profile->choices[reached - rules->statements]++;
    } else if (rank != GT_NONE) {
        profile->fallbacks[leaf->first_fallback + rank - 1]++;
    }
}

void gt_rules_act(const gt_rules *rules, const float *observation, const uint8_t *allowed,
                  gt_profile *profile, float *action) {
    double values[GT_MAX_VARIABLES];
    for (int i = 0; i < rules->inputs; i++) {
        values[i] = observation[i];
    }
    const gt_statement *reached = run_list(rules, rules->first, values, profile);
    const gt_leaf *leaf = &reached->leaf;
    if (rules->leaf_kind == GT_RETURNS_ACTION) {
        *action = (float)gt_leaf_choose(rules, leaf, allowed);
        if (profile) {
            count_choice(rules, reached, allowed, profile);
        }
        return;
    }
    for (int k = 0; k < rules->outputs; k++) {
        const gt_expression *expression = gt_leaf_expression(rules, leaf, k);
        const double value = add_up(rules, expression->sum, values, profile);
        action[k] = (float)gt_clamp(value, expression->low, expression->high);
    }
}
