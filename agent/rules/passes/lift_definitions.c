/* Making and naming the definitions of what lift.c lifts. */
#include "base/source.h"
#include "rules/passes/lifter.h"
#include "rules/passes/signs.h"

#include <string.h>

/* This bounds the recursion. A sum's depth counts the features that lead to it. */
enum { MAX_SUM_DEPTH = 1000 };

/* The least square of a guarded divisor. */
static const double TINY_SQUARE = 1e-12;

static gt_sum operate(gt_rules_builder *builder, gt_operator kind, gt_sum first, gt_sum second) {
    const gt_term term =
        gt_builder_operation(builder, (gt_operation){.kind = kind, .operands = {first, second}});
    return gt_builder_sum(builder, &term, 1);
}

static gt_sum close_sum(gt_lifter *lifter, gt_lift_scope at, gt_sum sum);

/* a / b becomes a * b / max(b * b, a tiny number), and 1 / b is the base of a negative power. */
static void guard_divisor(gt_lifter *lifter, gt_lift_scope at, gt_sum divisor,
                          gt_operation *closed) {
    gt_rules_builder *builder = &lifter->definitions->builder;
    const bool is_power = closed->kind == GT_OP_POWER;
    const gt_sum factor = close_sum(lifter, at, divisor);
    const gt_sum square = operate(builder, GT_OP_MULTIPLY, factor, close_sum(lifter, at, divisor));
    const gt_sum floor =
        operate(builder, GT_OP_MAX, square, gt_builder_constant(builder, TINY_SQUARE));
    if (is_power) {
        closed->operands[0] = operate(builder, GT_OP_DIVIDE, closed->operands[0], floor);
        closed->exponent = -closed->exponent;
    } else {
        closed->operands[0] =
            operate(builder, GT_OP_MULTIPLY, closed->operands[0], closed->operands[1]);
        closed->operands[1] = floor;
    }
}

/* To close a sum or an operation is to write it over the definitions' variables. */
static gt_term close_operation(gt_lifter *lifter, gt_lift_scope at, const gt_operation *operation) {
    gt_rules_builder *builder = &lifter->definitions->builder;
    const int last = gt_operation_arity(operation) - 1;
    gt_operation closed = *operation;
    for (int k = 0; k <= last; k++) {
        closed.operands[k] = close_sum(lifter, at, operation->operands[k]);
    }
    if (at.is_guarded && !gt_lifter_has_failed(lifter)) {
        const bool divides = closed.kind == GT_OP_DIVIDE || closed.exponent < 0;
        if (divides && !gt_is_never_zero(lifter->definitions, closed.operands[last])) {
            guard_divisor(lifter, at, operation->operands[last], &closed);
        } else if (closed.kind == GT_OP_SQRT &&
                   !gt_is_never_negative(lifter->definitions, closed.operands[0])) {
            closed.operands[0] =
                operate(builder, GT_OP_MAX, closed.operands[0], gt_builder_constant(builder, 0));
        }
    }
    return gt_builder_operation(builder, closed);
}

static bool is_taken(const gt_rules *defined, const char *name) {
    for (int variable = 0; variable < defined->variable_count; variable++) {
        if (strcmp(defined->names[variable], name) == 0) {
            return true;
        }
    }
    for (int kind = 0; kind < GT_OPERATOR_COUNT; kind++) {
        if (strcmp(gt_operators[kind].python, name) == 0) {
            return true;
        }
    }
    return strcmp(name, "pi") == 0 || strcmp(name, "allowed") == 0;
}

/* The term that reads a closed sum: a number, an input, or a definition that is added if new. */
static gt_term define(gt_lifter *lifter, const char *name, gt_sum value) {
    gt_definitions *definitions = lifter->definitions;
    const gt_rules *defined = gt_definitions_rules(definitions);
    gt_arena *arena = definitions->builder.arena;
    const char *const *identifier = name ? gt_identifiers(&name, 1, false, arena) : NULL;
    if (gt_lifter_has_failed(lifter) || !identifier) {
        return gt_constant_term(0);
    }
    if (gt_sum_is_name(defined, value)) {
        return *gt_sum_only_term(defined, value);
    }
    for (int i = 0; i < definitions->count; i++) {
        if (gt_sums_equal(defined, gt_definition_value(definitions, i), value)) {
            return gt_variable_term(definitions->inputs + i, 1);
        }
    }
    const char *unique = identifier[0];
    for (int number = 2; unique && is_taken(defined, unique); number++) {
        unique = gt_arena_format(arena, "%s_%d", identifier[0], number);
    }
    return gt_variable_term(gt_definitions_add(definitions, unique, value), 1);
}

gt_term gt_lift_binding(gt_lifter *lifter, gt_binding *bound) {
    if (bound->is_constant) {
        return gt_constant_term(bound->constant);
    }
    if (!bound->is_defined) {
        const gt_lift_scope at = {.bindings = bound->earlier, .is_guarded = bound->is_guarded};
        bound->term = define(lifter, lifter->rules->names[bound->statement->target],
                             close_sum(lifter, at, bound->statement->value));
        bound->is_defined = true;
    }
    return bound->term;
}

static gt_sum close_sum(gt_lifter *lifter, gt_lift_scope at, gt_sum sum) {
    lifter->sum_depth++;
    lifter->is_too_deep |= lifter->sum_depth > MAX_SUM_DEPTH;
    gt_term *terms = GT_NEW(lifter->arena, gt_term, sum.count);
    int count = 0;
    for (int i = sum.first; i < sum.first + sum.count && !gt_lifter_has_failed(lifter); i++) {
        const gt_term term = lifter->rules->terms[i];
        if (term.weight == 0) {
            continue;
        }
        const gt_operation *operation = gt_term_operation(lifter->rules, term);
        gt_binding *bound = gt_find_binding(at, term.variable);
        gt_term closed = gt_variable_term(term.variable, 1);
        if (operation) {
            closed = close_operation(lifter, at, operation);
        } else if (bound) {
            closed = gt_lift_binding(lifter, bound);
        }
        closed.weight *= term.weight;
        terms[count++] = closed;
    }
    lifter->sum_depth--;
    return gt_builder_sum(&lifter->definitions->builder, terms, count);
}

/* The name that a closed sum is, or NULL. */
static const char *operand_name(const gt_rules *defined, gt_sum sum) {
    return gt_sum_is_name(defined, sum) ? defined->names[gt_sum_only_term(defined, sum)->variable]
                                        : NULL;
}

/* Takes the weights out of the factors of a closed product or quotient, so that 2 * x * y and
 * 3 * x * y share one definition. Returns the weight that makes up for it. */
static double factor_out(const gt_rules *defined, const gt_operation *operation) {
    if (operation->kind != GT_OP_MULTIPLY && operation->kind != GT_OP_DIVIDE) {
        return 1;
    }
    double weight = 1;
    for (int k = 0; k < gt_operation_arity(operation); k++) {
        gt_term *factor = gt_sum_only_term(defined, operation->operands[k]);
        if (factor) {
            weight *=
                k == 1 && operation->kind == GT_OP_DIVIDE ? 1 / factor->weight : factor->weight;
            factor->weight = 1;
        }
    }
    return weight;
}

/* Such as x_times_y, x_squared or sin_x, or just the operation's name if its operands are long. */
static const char *operation_name(const gt_rules *defined, const gt_operation *operation,
                                  gt_arena *arena) {
    const char *first = operand_name(defined, operation->operands[0]);
    const char *last =
        operand_name(defined, operation->operands[gt_operation_arity(operation) - 1]);
    const bool is_named = first && last;
    switch (operation->kind) {
    case GT_OP_MULTIPLY:
        return is_named ? gt_arena_format(arena, "%s_times_%s", first, last) : "product";
    case GT_OP_DIVIDE:
        return is_named ? gt_arena_format(arena, "%s_over_%s", first, last) : "ratio";
    case GT_OP_POWER:
        return is_named && operation->exponent == 2 ? gt_arena_format(arena, "%s_squared", first)
                                                    : "power";
    default:
        return gt_arena_format(arena, "%s_of_%s", gt_operators[operation->kind].python,
                               is_named ? first : "sum");
    }
}

gt_term gt_lift_operation(gt_lifter *lifter, gt_lift_scope at, const gt_operation *operation) {
    gt_rules_builder *builder = &lifter->definitions->builder;
    const gt_term closed = close_operation(lifter, at, operation);
    const gt_sum value = gt_builder_sum(builder, &closed, 1);
    if (gt_lifter_has_failed(lifter)) {
        return gt_constant_term(0);
    }
    const gt_rules *defined = &builder->rules;
    const gt_operation *lifted = gt_term_operation(defined, closed);
    const double weight = factor_out(defined, lifted);
    gt_term term = define(lifter, operation_name(defined, lifted, lifter->arena), value);
    term.weight *= weight;
    return term;
}
