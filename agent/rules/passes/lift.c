/* Along one path through the rules, every feature is a function of the observation alone. So where
 * an `if` assigns a feature that an operation needs, each branch gets its own copy of the
 * statements after it. A feature that is assigned once, outside any branch, and has such an
 * operation becomes a definition as a whole, under its name. Other operations are lifted singly. */
#include "rules/passes/lift.h"

#include "rules/evaluate.h"
#include "rules/passes/lifter.h"
#include "rules/paths.h"

/* If the sum has one value in every state, this says so and gives it. */
static bool find_constant(const gt_lifter *lifter, gt_lift_scope at, gt_sum sum, double *value) {
    for (int variable = 0; variable < lifter->rules->variable_count; variable++) {
        if (!gt_sum_reads(lifter->rules, sum, variable)) {
            continue;
        }
        const gt_binding *found = gt_find_binding(at, variable);
        if (!found || !found->is_constant || !lifter->is_needed[variable]) {
            return false;
        }
        lifter->values[variable] = found->constant;
    }
    *value = gt_sum_value(lifter->rules, sum, lifter->values);
    return isfinite(*value);
}

/* If an operation just multiplies one operand by a number, this says so and gives both. */
static bool find_scaling(const gt_lifter *lifter, gt_lift_scope at, const gt_operation *operation,
                         gt_sum *operand, double *scale) {
    *operand = operation->operands[0];
    if (operation->kind == GT_OP_DIVIDE) {
        const bool is_found = find_constant(lifter, at, operation->operands[1], scale);
        if (!is_found || *scale == 0) {
            return false;
        }
        *scale = 1 / *scale;
        return true;
    }
    if (operation->kind != GT_OP_MULTIPLY) {
        return false;
    }
    if (find_constant(lifter, at, operation->operands[1], scale)) {
        return true;
    }
    *operand = operation->operands[1];
    return find_constant(lifter, at, operation->operands[0], scale);
}

static bool stays_in_rules(const gt_lifter *lifter, gt_operator kind) {
    return kind == GT_OP_BRACKETS ||
           (gt_operators[kind].is_piecewise_linear && !lifter->lifts_kinks);
}

/* Whether a sum has an operation that must become a definition. */
static bool needs_lifting(const gt_lifter *lifter, gt_lift_scope at, gt_sum sum) {
    double number = 0;
    for (int i = sum.first; i < sum.first + sum.count; i++) {
        const gt_operation *operation = gt_term_operation(lifter->rules, lifter->rules->terms[i]);
        gt_sum operand;
        if (!operation || find_constant(lifter, at, (gt_sum){.first = i, .count = 1}, &number)) {
            continue;
        }
        if (!stays_in_rules(lifter, operation->kind) &&
            !find_scaling(lifter, at, operation, &operand, &number)) {
            return true;
        }
        for (int k = 0; k < gt_operation_arity(operation); k++) {
            if (needs_lifting(lifter, at, operation->operands[k])) {
                return true;
            }
        }
    }
    return false;
}

/* ---- Which features the definitions may need ---- */

static void mark_reads(const gt_lifter *lifter, gt_sum sum) {
    for (int variable = 0; variable < lifter->rules->variable_count; variable++) {
        lifter->is_needed[variable] |= gt_sum_reads(lifter->rules, sum, variable);
    }
}

static void mark_statement(void *context, int index) {
    const gt_lifter *lifter = context;
    const gt_statement *statement = &lifter->rules->statements[index];
    const bool is_needed = statement->kind == GT_ASSIGN && lifter->is_needed[statement->target];
    gt_sum sum;
    for (int i = 0; gt_statement_sum(lifter->rules, index, i, &sum); i++) {
        if (is_needed || needs_lifting(lifter, (gt_lift_scope){0}, sum)) {
            mark_reads(lifter, sum);
        }
    }
}

static void mark_needed(gt_lifter *lifter) {
    int count = 0;
    for (int before = -1; count != before;) {
        gt_rules_visit(lifter->rules, lifter->rules->first, mark_statement, lifter);
        before = count;
        count = 0;
        for (int variable = 0; variable < lifter->rules->variable_count; variable++) {
            count += lifter->is_needed[variable] ? 1 : 0;
        }
    }
}

/* ---- Making the wide rules ---- */

static int wide_variable(const gt_lifter *lifter, int variable) {
    return variable < lifter->rules->inputs ? variable : variable + lifter->shift;
}

static gt_sum rewrite_sum(gt_lifter *lifter, gt_lift_scope at, gt_sum sum);

static gt_term rewrite_operation(gt_lifter *lifter, gt_lift_scope at,
                                 const gt_operation *operation) {
    gt_operation rewritten = *operation;
    gt_sum operand;
    double scale = 1;
    if (stays_in_rules(lifter, operation->kind)) {
        for (int k = 0; k < gt_operation_arity(operation); k++) {
            rewritten.operands[k] = rewrite_sum(lifter, at, operation->operands[k]);
        }
        return gt_builder_operation(&lifter->builder, rewritten);
    }
    if (!find_scaling(lifter, at, operation, &operand, &scale)) {
        return gt_lift_operation(lifter, at, operation);
    }
    rewritten =
        (gt_operation){.kind = GT_OP_BRACKETS, .operands = {rewrite_sum(lifter, at, operand)}};
    gt_term term = gt_builder_operation(&lifter->builder, rewritten);
    term.weight *= scale;
    return term;
}

static gt_sum rewrite_sum(gt_lifter *lifter, gt_lift_scope at, gt_sum sum) {
    gt_term *terms = GT_NEW(lifter->arena, gt_term, sum.count);
    int count = 0;
    for (int i = sum.first; i < sum.first + sum.count && !gt_lifter_has_failed(lifter); i++) {
        gt_term term = lifter->rules->terms[i];
        const gt_operation *operation = gt_term_operation(lifter->rules, term);
        double value = 0;
        if (operation && find_constant(lifter, at, (gt_sum){.first = i, .count = 1}, &value)) {
            term = gt_constant_term(value);
        } else if (operation) {
            const double weight = term.weight;
            term = rewrite_operation(lifter, at, operation);
            term.weight *= weight;
        } else if (term.weight == 0) {
            continue;
        } else {
            term.variable = wide_variable(lifter, term.variable);
        }
        terms[count++] = term;
    }
    return gt_builder_sum(&lifter->builder, terms, count);
}

static bool is_assigned_once(const gt_rules *rules, int variable) {
    int count = 0;
    for (int i = 0; i < rules->statement_count; i++) {
        if (rules->statements[i].kind == GT_ASSIGN && rules->statements[i].target == variable) {
            count++;
        }
    }
    return count == 1;
}

/* Returns the scope after the assignment. */
static gt_lift_scope rewrite_assignment(gt_lifter *lifter, gt_lift_scope at,
                                        const gt_statement *statement) {
    gt_binding *bound = GT_NEW(lifter->arena, gt_binding, 1);
    if (!bound) {
        return at;
    }
    *bound =
        (gt_binding){.statement = statement, .earlier = at.bindings, .is_guarded = at.is_guarded};
    bound->is_constant = find_constant(lifter, at, statement->value, &bound->constant);
    gt_sum value;
    if (!at.is_guarded && is_assigned_once(lifter->rules, statement->target) &&
        needs_lifting(lifter, at, statement->value)) {
        const gt_term term = gt_lift_binding(lifter, bound);
        value = gt_builder_sum(&lifter->builder, &term, 1);
    } else {
        value = rewrite_sum(lifter, at, statement->value);
    }
    gt_builder_assign(&lifter->builder, wide_variable(lifter, statement->target), value);
    at.bindings = bound;
    return at;
}

static void rewrite_return(gt_lifter *lifter, gt_lift_scope at, const gt_leaf *leaf) {
    const gt_rules *rules = lifter->rules;
    for (int k = 0; rules->leaf_kind != GT_RETURNS_ACTION && k < rules->outputs; k++) {
        gt_expression expression = *gt_leaf_expression(rules, leaf, k);
        expression.sum = rewrite_sum(lifter, at, expression.sum);
        gt_builder_expression(&lifter->builder, expression);
    }
    gt_builder_return_like(&lifter->builder, rules, leaf);
}

static bool assigns_needed(const gt_lifter *lifter, const gt_statement *test) {
    for (int variable = 0; variable < lifter->rules->variable_count; variable++) {
        if (lifter->is_needed[variable] &&
            (gt_list_assigns(lifter->rules, test->then, variable) ||
             gt_list_assigns(lifter->rules, test->otherwise, variable))) {
            return true;
        }
    }
    return false;
}

static void rewrite_list(gt_lifter *lifter, gt_lift_scope at, gt_continuation position);

/* Each branch goes on with `rest`, unless that is NULL. */
static void rewrite_if(gt_lifter *lifter, gt_lift_scope at, const gt_statement *statement,
                       const gt_continuation *rest) {
    gt_rules_builder *builder = &lifter->builder;
    for (int i = 0; i < statement->condition_count; i++) {
        const gt_condition *condition = gt_statement_condition(lifter->rules, statement, i);
        const gt_sum left = rewrite_sum(lifter, at, condition->left);
        const gt_sum right = rewrite_sum(lifter, at, condition->right);
        gt_builder_condition(builder, left, condition->comparison, right);
        gt_builder_level(builder, condition->level);
        at.is_guarded = true;
    }
    const int test = gt_builder_if(builder);
    rewrite_list(lifter, at, (gt_continuation){.list = statement->then, .outer = rest});
    gt_builder_else(builder, test);
    rewrite_list(lifter, at, (gt_continuation){.list = statement->otherwise, .outer = rest});
    gt_builder_end_if(builder, test);
}

static void rewrite_list(gt_lifter *lifter, gt_lift_scope at, gt_continuation position) {
    while (!gt_lifter_has_failed(lifter) && (position.list != GT_NONE || position.outer)) {
        if (position.list == GT_NONE) {
            position = *position.outer;
            continue;
        }
        const gt_statement *statement = &lifter->rules->statements[position.list];
        position.list = statement->next;
        lifter->builder.line = statement->line;
        if (statement->kind == GT_ASSIGN) {
            at = rewrite_assignment(lifter, at, statement);
        } else if (statement->kind == GT_RETURN) {
            rewrite_return(lifter, at, &statement->leaf);
            return;
        } else if (assigns_needed(lifter, statement)) {
            rewrite_if(lifter, at, statement, &position);
            return;
        } else {
            rewrite_if(lifter, at, statement, NULL);
            at.is_guarded |= gt_statement_can_return(lifter->rules, statement);
        }
    }
}

static gt_status rewrite(gt_lifter *lifter, gt_error *error) {
    const gt_rules *shape =
        gt_definitions_widen_rules(lifter->definitions, lifter->rules, lifter->arena);
    GT_TRY(gt_arena_check(lifter->arena, error));
    for (int variable = 0; variable < shape->variable_count; variable++) {
        shape->names[variable] = gt_arena_copy(lifter->arena, shape->names[variable]);
    }
    GT_TRY(gt_arena_check(lifter->arena, error));
    lifter->builder = gt_builder_start_like(shape, lifter->arena);
    lifter->shift = lifter->definitions->count;
    rewrite_list(lifter, (gt_lift_scope){0}, (gt_continuation){.list = lifter->rules->first});
    GT_TRY(gt_arena_check(lifter->arena, error));
    GT_TRY(gt_arena_check(lifter->definitions->builder.arena, error));
    if (gt_lifter_has_failed(lifter)) {
        return GT_REFUSE(error, "the rules have too many paths or operations; shorten them");
    }
    return GT_OK;
}

gt_status gt_rules_lift(const gt_rules *rules, bool lifts_kinks, gt_definitions *definitions,
                        gt_arena *arena, gt_rules **lifted, gt_error *error) {
    gt_lifter lifter = {
        .rules = rules,
        .lifts_kinks = lifts_kinks,
        .definitions = definitions,
        .arena = arena,
        .is_needed = GT_NEW(arena, bool, rules->variable_count),
        .values = GT_NEW(arena, double, rules->variable_count),
    };
    GT_TRY(gt_arena_check(arena, error));
    mark_needed(&lifter);
    /* The features are numbered after the definitions, so a first pass must find all of those. */
    GT_TRY(rewrite(&lifter, error));
    GT_TRY(rewrite(&lifter, error));
    return gt_builder_finish(&lifter.builder, lifted, error);
}
