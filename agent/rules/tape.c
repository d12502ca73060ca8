#include "rules/tape.h"

gt_status gt_tape_open(gt_tape *tape, const gt_rules *rules, gt_arena *arena, gt_error *error) {
    *tape = (gt_tape){
        .rules = rules,
        .values = GT_NEW(arena, double, rules->variable_count),
        .factors = GT_NEW(arena, double, rules->term_count),
        .operands = GT_NEW(arena, double, (GT_MAX_OPERANDS * rules->operation_count)),
        .adjoints = GT_NEW(arena, double, rules->variable_count),
        .assignments = GT_NEW(arena, int, rules->statement_count),
        .conditions = GT_NEW(arena, gt_taped_condition, rules->condition_count),
        .actions = GT_NEW(arena, double, rules->outputs),
    };
    return gt_arena_check(arena, error);
}

static double add_up(gt_tape *tape, gt_sum sum);

static double operate(gt_tape *tape, int index) {
    const gt_operation *operation = &tape->rules->operations[index];
    double *operands = &tape->operands[GT_MAX_OPERANDS * index];
    operands[0] = add_up(tape, operation->operands[0]);
    operands[1] = gt_operation_arity(operation) == 2 ? add_up(tape, operation->operands[1])
                                                     : operation->exponent;
    bool is_undefined = false;
    return gt_operator_apply(operation->kind, operands[0], operands[1], &is_undefined);
}

static double add_up(gt_tape *tape, gt_sum sum) {
    double total = 0;
    for (int i = sum.first; i < sum.first + sum.count; i++) {
        const gt_term term = tape->rules->terms[i];
        double factor = 1;
        if (term.variable >= 0) {
            factor = tape->values[term.variable];
        } else if (term.variable == GT_OPERATION && term.weight != 0) {
            factor = operate(tape, term.operation);
        }
        tape->factors[i] = factor;
        total += term.weight * factor;
    }
    return total;
}

static bool run_test(gt_tape *tape, const gt_statement *test) {
    bool held = true;
    for (int i = 0; i < test->condition_count; i = gt_test_next(tape->rules, test, i, held)) {
        const int index = test->first_condition + i;
        const gt_condition *condition = &tape->rules->conditions[index];
        const double margin = add_up(tape, condition->left) - add_up(tape, condition->right);
        tape->conditions[tape->condition_count++] = (gt_taped_condition){
            .condition = index, .margin = margin, .assignments = tape->assignment_count};
        held = gt_compare(margin, condition->comparison, 0) != (index == tape->flipped);
    }
    return held;
}

/* Returns whether it came to a return. */
static bool run_list(gt_tape *tape, int list) {
    const gt_statement *statements = tape->rules->statements;
    for (int index = list; index != GT_NONE; index = statements[index].next) {
        const gt_statement *statement = &statements[index];
        if (statement->kind == GT_RETURN) {
            tape->leaf = &statement->leaf;
            return true;
        }
        if (statement->kind == GT_ASSIGN) {
            tape->values[statement->target] = add_up(tape, statement->value);
            tape->assignments[tape->assignment_count++] = index;
        } else if (run_list(tape,
                            run_test(tape, statement) ? statement->then : statement->otherwise)) {
            return true;
        }
    }
    return false;
}

void gt_tape_run(gt_tape *tape, const float *observation, int flipped) {
    const gt_rules *rules = tape->rules;
    for (int i = 0; i < rules->inputs; i++) {
        tape->values[i] = observation[i];
    }
    tape->flipped = flipped;
    tape->assignment_count = 0;
    tape->condition_count = 0;
    run_list(tape, rules->first);
    for (int k = 0; rules->leaf_kind == GT_RETURNS_EXPRESSIONS && k < rules->outputs; k++) {
        tape->actions[k] = add_up(tape, gt_leaf_expression(rules, tape->leaf, k)->sum);
    }
}

/* `adjoint` is the derivative by the whole sum. */
static void backward_sum(gt_tape *tape, gt_sum sum, double adjoint, double *gradient) {
    for (int i = sum.first; i < sum.first + sum.count && adjoint != 0; i++) {
        const gt_term term = tape->rules->terms[i];
        gradient[i] += adjoint * tape->factors[i];
        const gt_operation *operation = gt_term_operation(tape->rules, term);
        if (operation) {
            const double *operands = &tape->operands[GT_MAX_OPERANDS * term.operation];
            double slopes[GT_MAX_OPERANDS];
            gt_operator_slopes(operation->kind, operands[0], operands[1], slopes);
            for (int k = 0; k < gt_operation_arity(operation); k++) {
                backward_sum(tape, operation->operands[k], adjoint * term.weight * slopes[k],
                             gradient);
            }
        } else if (term.variable >= 0) {
            tape->adjoints[term.variable] += adjoint * term.weight;
        }
    }
}

/* Goes back through the first `count` assignments of the path. */
static void backward_assignments(gt_tape *tape, int count, double *gradient) {
    for (int i = count - 1; i >= 0; i--) {
        const gt_statement *assignment = &tape->rules->statements[tape->assignments[i]];
        const double adjoint = tape->adjoints[assignment->target];
        tape->adjoints[assignment->target] = 0;
        backward_sum(tape, assignment->value, adjoint, gradient);
    }
    for (int variable = 0; variable < tape->rules->variable_count; variable++) {
        tape->adjoints[variable] = 0;
    }
}

void gt_tape_margin_gradient(gt_tape *tape, const gt_taped_condition *taped, double *gradient) {
    const gt_condition *condition = &tape->rules->conditions[taped->condition];
    backward_sum(tape, condition->left, 1, gradient);
    backward_sum(tape, condition->right, -1, gradient);
    backward_assignments(tape, taped->assignments, gradient);
}

void gt_tape_action_gradient(gt_tape *tape, int dimension, double *gradient) {
    backward_sum(tape, gt_leaf_expression(tape->rules, tape->leaf, dimension)->sum, 1, gradient);
    backward_assignments(tape, tape->assignment_count, gradient);
}
