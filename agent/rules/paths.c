#include "rules/paths.h"

#include "rules/evaluate.h"

#include <string.h>

gt_status gt_walker_open(gt_path_walker *walker, const gt_rules *rules, int first_unknown,
                         int unknown_count, gt_arena *arena, gt_error *error) {
    *walker = (gt_path_walker){
        .rules = rules,
        .width = 1 + unknown_count,
        .forms = GT_NEW(arena, double *, rules->variable_count),
        .initial = GT_NEW(arena, double *, rules->variable_count),
        .values = GT_NEW(arena, double, rules->variable_count),
        .sides = GT_NEW(arena, gt_side, rules->operation_count),
        .kinks = GT_NEW(arena, int, rules->operation_count),
        .assigned = GT_NEW(arena, double *, rules->statement_count),
        .replaced = GT_NEW(arena, gt_replaced_form, rules->statement_count),
    };
    GT_TRY(gt_arena_check(arena, error));
    for (int variable = 0; variable < rules->variable_count; variable++) {
        double *form = GT_NEW(arena, double, walker->width);
        GT_TRY(gt_arena_check(arena, error));
        const int unknown = variable - first_unknown;
        if (unknown >= 0 && unknown < unknown_count) {
            form[1 + unknown] = 1;
        }
        walker->initial[variable] = form;
        walker->forms[variable] = form;
    }
    for (int index = 0; index < rules->statement_count; index++) {
        if (rules->statements[index].kind == GT_ASSIGN) {
            walker->assigned[index] = GT_NEW(arena, double, walker->width);
        }
    }
    return gt_arena_check(arena, error);
}

static void add_sum(const gt_path_walker *walker, gt_sum sum, double scale, double *form);

/* slopes: [GT_MAX_OPERANDS] */
static void set_slopes_of_side(gt_operator kind, gt_side side, double *slopes) {
    const bool is_first = side == GT_FIRST_SIDE;
    if (kind == GT_OP_ABS) {
        slopes[0] = is_first ? 1 : -1;
    } else {
        slopes[0] = is_first ? 1 : 0;
        slopes[1] = is_first ? 0 : 1;
    }
}

static void add_tangent(const gt_path_walker *walker, int index, double scale, double *form) {
    const gt_rules *rules = walker->rules;
    const gt_operation *operation = &rules->operations[index];
    const int arity = gt_operation_arity(operation);
    double operands[GT_MAX_OPERANDS] = {0, operation->exponent};
    for (int k = 0; k < arity; k++) {
        operands[k] = gt_sum_value(rules, operation->operands[k], walker->values);
    }
    double slopes[GT_MAX_OPERANDS];
    gt_operator_slopes(operation->kind, operands[0], operands[1], slopes);
    if (gt_is_kink(operation->kind) && walker->sides[index] != GT_SIDE_AT_POINT) {
        set_slopes_of_side(operation->kind, walker->sides[index], slopes);
    }
    /* A linear piece passes through 0, and any other tangent through the operation's value. */
    bool passes_through_zero = gt_operators[operation->kind].is_piecewise_linear;
    bool is_undefined = false;
    double intercept = gt_operator_apply(operation->kind, operands[0], operands[1], &is_undefined);
    for (int k = 0; k < arity; k++) {
        if (gt_operand_is_scale(rules, operation, k)) {
            passes_through_zero = true;
        } else if (slopes[k] != 0) {
            add_sum(walker, operation->operands[k], scale * slopes[k], form);
            intercept -= slopes[k] * operands[k];
        }
    }
    if (!passes_through_zero && isfinite(intercept)) {
        form[0] += scale * intercept;
    }
}

static void add_sum(const gt_path_walker *walker, gt_sum sum, double scale, double *form) {
    for (int index = sum.first; index < sum.first + sum.count; index++) {
        const gt_term term = walker->rules->terms[index];
        if (term.variable == GT_CONSTANT) {
            form[0] += scale * term.weight;
            continue;
        }
        if (term.variable == GT_OPERATION) {
            if (term.weight != 0) {
                add_tangent(walker, term.operation, scale * term.weight, form);
            }
            continue;
        }
        const double *variable_form = walker->forms[term.variable];
        for (int i = 0; i < walker->width; i++) {
            form[i] += scale * term.weight * variable_form[i];
        }
    }
}

void gt_walker_sum(const gt_path_walker *walker, gt_sum sum, double *form) {
    memset(form, 0, (size_t)walker->width * sizeof *form);
    add_sum(walker, sum, 1, form);
}

void gt_walker_difference(const gt_path_walker *walker, const gt_condition *condition, double scale,
                          double *form) {
    memset(form, 0, (size_t)walker->width * sizeof *form);
    add_sum(walker, condition->left, scale, form);
    add_sum(walker, condition->right, -scale, form);
}

/* Rules have no loops, so a path meets a statement once at most, and one form for each will do. */
static void apply_assignment(gt_path_walker *walker, int index) {
    const gt_statement *statement = &walker->rules->statements[index];
    gt_walker_sum(walker, statement->value, walker->assigned[index]);
    walker->replaced[walker->replaced_count++] =
        (gt_replaced_form){.statement = index,
                           .form = walker->forms[statement->target],
                           .value = walker->values[statement->target]};
    walker->forms[statement->target] = walker->assigned[index];
    walker->values[statement->target] =
        gt_sum_value(walker->rules, statement->value, walker->values);
}

/* Undoes all but the path's first `kept` assignments. */
static void undo_assignments(gt_path_walker *walker, int kept) {
    while (walker->replaced_count > kept) {
        const gt_replaced_form *replaced = &walker->replaced[--walker->replaced_count];
        const int variable = walker->rules->statements[replaced->statement].target;
        walker->forms[variable] = replaced->form;
        walker->values[variable] = replaced->value;
    }
}

void gt_walker_reassign(gt_path_walker *walker) {
    const int count = walker->replaced_count;
    undo_assignments(walker, 0);
    for (int i = 0; i < count; i++) {
        apply_assignment(walker, walker->replaced[i].statement);
    }
}

static gt_status advance(gt_path_walker *walker, gt_continuation position, const gt_branch *path) {
    const gt_path_visitor *visitor = &walker->visitor;
    for (;;) {
        /* Every path returns, so a list that ends always has another around it. */
        while (position.list == GT_NONE && position.outer) {
            position = *position.outer;
        }
        const int index = position.list;
        const gt_statement *statement = &walker->rules->statements[index];
        if (index == walker->stop || statement->kind == GT_RETURN) {
            if (!visitor->end) {
                return GT_OK;
            }
            return visitor->end(visitor->context, statement);
        }
        position.list = statement->next;
        if (statement->kind == GT_IF) {
            const gt_fork fork = {.statement = statement, .path = path, .continuation = position};
            return visitor->fork(visitor->context, &fork);
        }
        if (visitor->assign) {
            GT_TRY(visitor->assign(visitor->context, statement));
        }
        apply_assignment(walker, index);
    }
}

static gt_status advance_and_undo(gt_path_walker *walker, gt_continuation position,
                                  const gt_branch *path) {
    const int replaced_before = walker->replaced_count;
    const gt_status status = advance(walker, position, path);
    undo_assignments(walker, replaced_before);
    return status;
}

gt_status gt_walk(gt_path_walker *walker, int first, int stop, gt_path_visitor visitor) {
    walker->visitor = visitor;
    walker->stop = stop;
    return advance_and_undo(walker, (gt_continuation){.list = first}, NULL);
}

gt_status gt_walk_branch(gt_path_walker *walker, const gt_fork *fork, bool held) {
    const gt_branch branch = {.fork = fork, .held = held};
    const gt_continuation position = {
        .list = held ? fork->statement->then : fork->statement->otherwise,
        .outer = &fork->continuation,
    };
    return advance_and_undo(walker, position, &branch);
}
