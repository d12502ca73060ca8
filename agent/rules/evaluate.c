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

/* One run of the rules. */
typedef struct {
    const gt_rules *rules;
    const double *values;
    gt_profile *profile;
    gt_rules_fault
        fault; /* Until it has an operation, its line is that of the present statement. */
} rules_run;

static double operate(rules_run *run, const gt_operation *operation);

static inline double add_up(rules_run *run, gt_sum sum) {
    gt_profile *profile = run->profile;
    /* Only -0.0 leaves the sign of any zero that is added to it, and atan2() heeds that sign. */
    double total = sum.count == 1 ? 0.0 : -0.0;
    for (int index = sum.first; index < sum.first + sum.count; index++) {
        const gt_term term = run->rules->terms[index];
        if (term.variable == GT_CONSTANT) {
            if (term.weight != 0) {
                total += term.weight;
            }
            if (profile) {
                gt_moments_add(&profile->inputs[index], total);
            }
        } else if (term.weight != 0) {
            const double value = term.variable == GT_OPERATION
                                     ? operate(run, &run->rules->operations[term.operation])
                                     : run->values[term.variable];
            total += term.weight * value;
            if (profile) {
                gt_moments_add(&profile->inputs[index], value);
            }
        }
    }
    return total;
}

static double operate(rules_run *run, const gt_operation *operation) {
    const double first = add_up(run, operation->operands[0]);
    const double second = gt_operation_arity(operation) == 2 ? add_up(run, operation->operands[1])
                                                             : operation->exponent;
    bool is_undefined = false;
    const double result = gt_operator_apply(operation->kind, first, second, &is_undefined);
    if (is_undefined && !run->fault.operation) {
        run->fault.operation = operation;
    }
    return result;
}

double gt_sum_value(const gt_rules *rules, gt_sum sum, const double *values) {
    return add_up(&(rules_run){.rules = rules, .values = values}, sum);
}

double gt_sum_value_or_nan(const gt_rules *rules, gt_sum sum, const double *values) {
    rules_run run = {.rules = rules, .values = values};
    const double value = add_up(&run, sum);
    return run.fault.operation ? NAN : value;
}

double gt_operation_value(const gt_rules *rules, const gt_operation *operation,
                          const double *values) {
    return operate(&(rules_run){.rules = rules, .values = values}, operation);
}

static double clipped_value(rules_run *run, const gt_expression *expression) {
    /* Adding 0 turns -0.0 into 0. */
    return gt_clamp(add_up(run, expression->sum), expression->low, expression->high) + 0.0;
}

double gt_expression_value(const gt_rules *rules, const gt_expression *expression,
                           const double *values) {
    return clipped_value(&(rules_run){.rules = rules, .values = values}, expression);
}

/* As in Python, it stops once the outcome is settled. */
static inline bool test_holds(rules_run *run, const gt_statement *test) {
    bool held = true;
    for (int i = 0; i < test->condition_count; i = gt_test_next(run->rules, test, i, held)) {
        const gt_condition *condition = gt_statement_condition(run->rules, test, i);
        const double left = add_up(run, condition->left);
        held = gt_compare(left, condition->comparison, add_up(run, condition->right));
    }
    return held;
}

/* Gives the return that is reached, or NULL if the list ends without one. */
static const gt_statement *run_list(rules_run *run, int list, double *values) {
    const gt_statement *statements = run->rules->statements;
    for (int index = list; index != GT_NONE; index = statements[index].next) {
        const gt_statement *statement = &statements[index];
        if (!run->fault.operation) {
            run->fault.line = statement->line;
        }
        if (run->profile) {
            run->profile->visits[index]++;
        }
        if (statement->kind == GT_RETURN) {
            return statement;
        }
        if (statement->kind == GT_ASSIGN) {
            values[statement->target] = add_up(run, statement->value);
            continue;
        }
        const bool held = test_holds(run, statement);
        if (run->profile && held) {
            run->profile->passes[index]++;
        }
        const gt_statement *reached =
            run_list(run, held ? statement->then : statement->otherwise, values);
        if (reached) {
            return reached;
        }
    }
    return NULL;
}

const gt_leaf *gt_rules_run(const gt_rules *rules, double *values, gt_profile *profile) {
    rules_run run = {.rules = rules, .values = values, .profile = profile};
    return &run_list(&run, rules->first, values)->leaf;
}

gt_rules_fault gt_rules_find_fault(const gt_rules *rules, double *values) {
    rules_run run = {.rules = rules, .values = values};
    const int reached = (int)(run_list(&run, rules->first, values) - rules->statements);
    gt_sum sum;
    for (int index = 0; gt_statement_sum(rules, reached, index, &sum); index++) {
        add_up(&run, sum);
    }
    return run.fault;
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

void gt_leaf_next_state(const gt_rules *rules, const gt_leaf *leaf, const double *values,
                        double *state) {
    for (int i = 0; i < rules->memory; i++) {
        state[i] = rules->start ? gt_sum_value(rules, gt_leaf_update(rules, leaf, i), values)
                                : leaf->next_state;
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
    rules_run run = {.rules = rules, .values = values, .profile = profile};
    const gt_statement *reached = run_list(&run, rules->first, values);
    const gt_leaf *leaf = &reached->leaf;
    if (rules->leaf_kind == GT_RETURNS_ACTION) {
        *action = (float)gt_leaf_choose(rules, leaf, allowed);
        if (profile) {
            count_choice(rules, reached, allowed, profile);
        }
    } else {
        for (int k = 0; k < rules->outputs; k++) {
            action[k] = (float)clipped_value(&run, gt_leaf_expression(rules, leaf, k));
        }
    }
}
