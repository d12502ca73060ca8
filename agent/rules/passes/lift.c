/* Along one path through the rules, every feature is a function of the observation alone. So where
 * an `if` assigns a feature that an operation needs, each branch gets its own copy of the
 * statements after it. A feature that is assigned once, outside any branch, and has such an
 * operation becomes a definition as a whole, under its name. Other operations are lifted singly. */
#include "rules/passes/lift.h"

#include "base/source.h"
#include "rules/evaluate.h"
#include "rules/paths.h"

#include <string.h>

/* These bound the time and the recursion. A sum's depth counts the features that lead to it. */
enum { MAX_STATEMENTS = 4 * GT_MAX_CONDITIONS, MAX_SUM_DEPTH = 1000, MAX_FLOOR_DEPTH = 2 };

/* The least square of a guarded divisor. */
static const double TINY_SQUARE = 1e-12;

/* An assignment on the path so far. Through `earlier` it is all of them. */
typedef struct binding {
    const gt_statement *statement;
    struct binding *earlier;
    bool is_guarded;  /* whether some states do not reach it */
    bool is_constant; /* whether its value is `constant` in every state */
    double constant;
    bool is_defined; /* whether `term` is its value, over the definitions' variables */
    gt_term term;
} binding;

/* Where a sum stands. */
typedef struct {
    binding *bindings;
    bool is_guarded;
} scope;

typedef struct {
    const gt_rules *rules;
    bool lifts_kinks;
    gt_definitions *definitions;
    gt_arena *arena;
    bool *is_needed; /* [variable_count]: whether a lifted operation may depend on it */
    double *values;  /* [variable_count]: room to compute a constant */
    int sum_depth;
    bool is_too_deep;
    gt_rules_builder builder;
    int shift; /* from a feature's variable to that in the wide rules */
} rules_lifter;

static bool has_failed(const rules_lifter *lifter) {
    return lifter->arena->failed || lifter->definitions->builder.arena->failed ||
           lifter->is_too_deep || lifter->builder.rules.statement_count > MAX_STATEMENTS ||
           lifter->builder.rules.condition_count > GT_MAX_CONDITIONS ||
           lifter->definitions->inputs + lifter->definitions->count > GT_MAX_OBSERVATIONS;
}

/* The last assignment of a variable, or NULL for an argument that has had none. */
static binding *find_binding(scope at, int variable) {
    binding *found = at.bindings;
    while (found && found->statement->target != variable) {
        found = found->earlier;
    }
    return found;
}

/* If the sum has one value in every state, this says so and gives it. */
static bool find_constant(const rules_lifter *lifter, scope at, gt_sum sum, double *value) {
    for (int variable = 0; variable < lifter->rules->variable_count; variable++) {
        if (!gt_sum_reads(lifter->rules, sum, variable)) {
            continue;
        }
        const binding *found = find_binding(at, variable);
        if (!found || !found->is_constant || !lifter->is_needed[variable]) {
            return false;
        }
        lifter->values[variable] = found->constant;
    }
    *value = gt_sum_value(lifter->rules, sum, lifter->values);
    return isfinite(*value);
}

/* If an operation just multiplies one operand by a number, this says so and gives both. */
static bool find_scaling(const rules_lifter *lifter, scope at, const gt_operation *operation,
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

static bool stays_in_rules(const rules_lifter *lifter, gt_operator kind) {
    return kind == GT_OP_BRACKETS ||
           (gt_operators[kind].is_piecewise_linear && !lifter->lifts_kinks);
}

/* Whether a sum has an operation that must become a definition. */
static bool needs_lifting(const rules_lifter *lifter, scope at, gt_sum sum) {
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

static void mark_reads(const rules_lifter *lifter, gt_sum sum) {
    for (int variable = 0; variable < lifter->rules->variable_count; variable++) {
        lifter->is_needed[variable] |= gt_sum_reads(lifter->rules, sum, variable);
    }
}

static void mark_statement(void *context, int index) {
    const rules_lifter *lifter = context;
    const gt_statement *statement = &lifter->rules->statements[index];
    const bool is_needed = statement->kind == GT_ASSIGN && lifter->is_needed[statement->target];
    gt_sum sum;
    for (int i = 0; gt_statement_sum(lifter->rules, index, i, &sum); i++) {
        if (is_needed || needs_lifting(lifter, (scope){0}, sum)) {
            mark_reads(lifter, sum);
        }
    }
}

static void mark_needed(rules_lifter *lifter) {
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

/* ---- Making definitions ---- */

static double sum_floor(const gt_definitions *definitions, gt_sum sum, int depth);

static double operation_floor(const gt_definitions *definitions, const gt_operation *operation,
                              int depth) {
    const gt_sum first = operation->operands[0];
    const gt_sum last = operation->operands[gt_operation_arity(operation) - 1];
    switch (operation->kind) {
    case GT_OP_BRACKETS:
        return sum_floor(definitions, first, depth);
    case GT_OP_ABS:
        return fmax(0, sum_floor(definitions, first, depth));
    case GT_OP_SQRT:
        return sqrt(fmax(0, sum_floor(definitions, first, depth)));
    case GT_OP_POWER:
        if (operation->exponent % 2 != 0) {
            return -INFINITY;
        }
        if (operation->exponent < 0) {
            return 0;
        }
        return pow(fmax(0, sum_floor(definitions, first, depth)), operation->exponent);
    case GT_OP_MAX:
        return fmax(sum_floor(definitions, first, depth), sum_floor(definitions, last, depth));
    case GT_OP_MULTIPLY:
        return gt_sums_equal(gt_definitions_rules(definitions), first, last) ? 0 : -INFINITY;
    default:
        return -INFINITY;
    }
}

/* A number that a closed sum never falls below, which is -INFINITY if none is evident. It looks
 * into definitions `depth` deep. */
static double sum_floor(const gt_definitions *definitions, gt_sum sum, int depth) {
    const gt_rules *rules = gt_definitions_rules(definitions);
    double total = 0;
    for (int i = sum.first; i < sum.first + sum.count; i++) {
        const gt_term term = rules->terms[i];
        const gt_operation *operation = gt_term_operation(rules, term);
        if (term.variable == GT_CONSTANT || term.weight == 0) {
            total += term.weight;
        } else if (term.weight > 0 && operation) {
            total += term.weight * operation_floor(definitions, operation, depth);
        } else if (term.weight > 0 && term.variable >= definitions->inputs && depth > 0) {
            const gt_sum value =
                gt_definition_value(definitions, term.variable - definitions->inputs);
            total += term.weight * sum_floor(definitions, value, depth - 1);
        } else {
            return -INFINITY;
        }
    }
    return total;
}

static bool is_never_negative(const gt_definitions *definitions, gt_sum sum) {
    return sum_floor(definitions, sum, MAX_FLOOR_DEPTH) >= 0;
}

static bool is_never_zero(const gt_definitions *definitions, gt_sum sum) {
    const double least = sum_floor(definitions, sum, MAX_FLOOR_DEPTH);
    return least > 0 || (least < 0 && gt_sum_is_number(gt_definitions_rules(definitions), sum));
}

static gt_sum operate(gt_rules_builder *builder, gt_operator kind, gt_sum first, gt_sum second) {
    const gt_term term =
        gt_builder_operation(builder, (gt_operation){.kind = kind, .operands = {first, second}});
    return gt_builder_sum(builder, &term, 1);
}

static gt_sum close_sum(rules_lifter *lifter, scope at, gt_sum sum);

/* a / b becomes a * b / max(b * b, a tiny number), and 1 / b is the base of a negative power. */
static void guard_divisor(rules_lifter *lifter, scope at, gt_sum divisor, gt_operation *closed) {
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
static gt_term close_operation(rules_lifter *lifter, scope at, const gt_operation *operation) {
    gt_rules_builder *builder = &lifter->definitions->builder;
    const int last = gt_operation_arity(operation) - 1;
    gt_operation closed = *operation;
    for (int k = 0; k <= last; k++) {
        closed.operands[k] = close_sum(lifter, at, operation->operands[k]);
    }
    if (at.is_guarded && !has_failed(lifter)) {
        const bool divides = closed.kind == GT_OP_DIVIDE || closed.exponent < 0;
        if (divides && !is_never_zero(lifter->definitions, closed.operands[last])) {
            guard_divisor(lifter, at, operation->operands[last], &closed);
        } else if (closed.kind == GT_OP_SQRT &&
                   !is_never_negative(lifter->definitions, closed.operands[0])) {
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
static gt_term define(rules_lifter *lifter, const char *name, gt_sum value) {
    gt_definitions *definitions = lifter->definitions;
    const gt_rules *defined = gt_definitions_rules(definitions);
    gt_arena *arena = definitions->builder.arena;
    const char *const *identifier = name ? gt_identifiers(&name, 1, false, arena) : NULL;
    if (has_failed(lifter) || !identifier) {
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

static gt_term close_binding(rules_lifter *lifter, binding *bound) {
    if (bound->is_constant) {
        return gt_constant_term(bound->constant);
    }
    if (!bound->is_defined) {
        const scope at = {.bindings = bound->earlier, .is_guarded = bound->is_guarded};
        bound->term = define(lifter, lifter->rules->names[bound->statement->target],
                             close_sum(lifter, at, bound->statement->value));
        bound->is_defined = true;
    }
    return bound->term;
}

static gt_sum close_sum(rules_lifter *lifter, scope at, gt_sum sum) {
    lifter->sum_depth++;
    lifter->is_too_deep |= lifter->sum_depth > MAX_SUM_DEPTH;
    gt_term *terms = GT_NEW(lifter->arena, gt_term, sum.count);
    int count = 0;
    for (int i = sum.first; i < sum.first + sum.count && !has_failed(lifter); i++) {
        const gt_term term = lifter->rules->terms[i];
        if (term.weight == 0) {
            continue;
        }
        const gt_operation *operation = gt_term_operation(lifter->rules, term);
        binding *bound = find_binding(at, term.variable);
        gt_term closed = gt_variable_term(term.variable, 1);
        if (operation) {
            closed = close_operation(lifter, at, operation);
        } else if (bound) {
            closed = close_binding(lifter, bound);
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

static gt_term lift_operation(rules_lifter *lifter, scope at, const gt_operation *operation) {
    gt_rules_builder *builder = &lifter->definitions->builder;
    const gt_term closed = close_operation(lifter, at, operation);
    const gt_sum value = gt_builder_sum(builder, &closed, 1);
    if (has_failed(lifter)) {
        return gt_constant_term(0);
    }
    const gt_rules *defined = &builder->rules;
    const gt_operation *lifted = gt_term_operation(defined, closed);
    const double weight = factor_out(defined, lifted);
    gt_term term = define(lifter, operation_name(defined, lifted, lifter->arena), value);
    term.weight *= weight;
    return term;
}

/* ---- Making the wide rules ---- */

static int wide_variable(const rules_lifter *lifter, int variable) {
    return variable < lifter->rules->inputs ? variable : variable + lifter->shift;
}

static gt_sum rewrite_sum(rules_lifter *lifter, scope at, gt_sum sum);

static gt_term rewrite_operation(rules_lifter *lifter, scope at, const gt_operation *operation) {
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
        return lift_operation(lifter, at, operation);
    }
    rewritten =
        (gt_operation){.kind = GT_OP_BRACKETS, .operands = {rewrite_sum(lifter, at, operand)}};
    gt_term term = gt_builder_operation(&lifter->builder, rewritten);
    term.weight *= scale;
    return term;
}

static gt_sum rewrite_sum(rules_lifter *lifter, scope at, gt_sum sum) {
    gt_term *terms = GT_NEW(lifter->arena, gt_term, sum.count);
    int count = 0;
    for (int i = sum.first; i < sum.first + sum.count && !has_failed(lifter); i++) {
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
static scope rewrite_assignment(rules_lifter *lifter, scope at, const gt_statement *statement) {
    binding *bound = GT_NEW(lifter->arena, binding, 1);
    if (!bound) {
        return at;
    }
    *bound = (binding){.statement = statement, .earlier = at.bindings, .is_guarded = at.is_guarded};
    bound->is_constant = find_constant(lifter, at, statement->value, &bound->constant);
    gt_sum value;
    if (!at.is_guarded && is_assigned_once(lifter->rules, statement->target) &&
        needs_lifting(lifter, at, statement->value)) {
        const gt_term term = close_binding(lifter, bound);
        value = gt_builder_sum(&lifter->builder, &term, 1);
    } else {
        value = rewrite_sum(lifter, at, statement->value);
    }
    gt_builder_assign(&lifter->builder, wide_variable(lifter, statement->target), value);
    at.bindings = bound;
    return at;
}

static void rewrite_return(rules_lifter *lifter, scope at, const gt_leaf *leaf) {
    const gt_rules *rules = lifter->rules;
    for (int k = 0; rules->leaf_kind != GT_RETURNS_ACTION && k < rules->outputs; k++) {
        gt_expression expression = *gt_leaf_expression(rules, leaf, k);
        expression.sum = rewrite_sum(lifter, at, expression.sum);
        gt_builder_expression(&lifter->builder, expression);
    }
    gt_builder_return_like(&lifter->builder, rules, leaf);
}

static bool assigns_needed(const rules_lifter *lifter, const gt_statement *test) {
    for (int variable = 0; variable < lifter->rules->variable_count; variable++) {
        if (lifter->is_needed[variable] &&
            (gt_list_assigns(lifter->rules, test->then, variable) ||
             gt_list_assigns(lifter->rules, test->otherwise, variable))) {
            return true;
        }
    }
    return false;
}

static void rewrite_list(rules_lifter *lifter, scope at, gt_continuation position);

/* Each branch goes on with `rest`, unless that is NULL. */
static void rewrite_if(rules_lifter *lifter, scope at, const gt_statement *statement,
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

static void rewrite_list(rules_lifter *lifter, scope at, gt_continuation position) {
    while (!has_failed(lifter) && (position.list != GT_NONE || position.outer)) {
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

static gt_status rewrite(rules_lifter *lifter, gt_error *error) {
    const gt_rules *shape =
        gt_definitions_widen_rules(lifter->definitions, lifter->rules, lifter->arena);
    GT_TRY(gt_arena_check(lifter->arena, error));
    for (int variable = 0; variable < shape->variable_count; variable++) {
        shape->names[variable] = gt_arena_copy(lifter->arena, shape->names[variable]);
    }
    GT_TRY(gt_arena_check(lifter->arena, error));
    lifter->builder = gt_builder_start_like(shape, lifter->arena);
    lifter->shift = lifter->definitions->count;
    rewrite_list(lifter, (scope){0}, (gt_continuation){.list = lifter->rules->first});
    GT_TRY(gt_arena_check(lifter->arena, error));
    GT_TRY(gt_arena_check(lifter->definitions->builder.arena, error));
    if (has_failed(lifter)) {
        return GT_REFUSE(error, "the rules have too many paths or operations; shorten them");
    }
    return GT_OK;
}

gt_status gt_rules_lift(const gt_rules *rules, bool lifts_kinks, gt_definitions *definitions,
                        gt_arena *arena, gt_rules **lifted, gt_error *error) {
    rules_lifter lifter = {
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
