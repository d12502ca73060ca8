#include "rules/passes/expand.h"

#include "rules/algebra.h"
#include "rules/paths.h"

#include <math.h>
#include <string.h>

typedef struct {
    const gt_rules *rules;
    gt_rules_builder builder;
} expansion;

static gt_sum write_out(expansion *pass, gt_sum sum, const gt_symbolic *values) {
    return gt_symbolic_write(gt_symbolic_read(pass->rules, sum, values, pass->builder.arena),
                             &pass->builder);
}

static void expand_leaf(expansion *pass, const gt_leaf *leaf, const gt_symbolic *values) {
    if (pass->rules->leaf_kind == GT_RETURNS_ACTION) {
        gt_builder_copy_action(&pass->builder, pass->rules, leaf);
        return;
    }
    for (int k = 0; k < pass->rules->outputs; k++) {
        gt_expression expression = *gt_leaf_expression(pass->rules, leaf, k);
        expression.sum = write_out(pass, expression.sum, values);
        gt_builder_expression(&pass->builder, expression);
    }
    gt_builder_return_values(&pass->builder, GT_RETURNS_EXPRESSIONS, GT_NONE);
}

static void expand_path(expansion *pass, gt_continuation position, const gt_symbolic *inherited);

static void expand_test(expansion *pass, const gt_statement *test, const gt_continuation *after,
                        const gt_symbolic *values) {
    for (int i = 0; i < test->condition_count; i++) {
        const gt_condition *condition = gt_statement_condition(pass->rules, test, i);
        const gt_sum left = write_out(pass, condition->left, values);
        gt_builder_condition(&pass->builder, left, condition->comparison,
                             write_out(pass, condition->right, values));
        gt_builder_level(&pass->builder, condition->level);
    }
    const int statement = gt_builder_if(&pass->builder);
    expand_path(pass, (gt_continuation){.list = test->then, .outer = after}, values);
    gt_builder_else(&pass->builder, statement);
    expand_path(pass, (gt_continuation){.list = test->otherwise, .outer = after}, values);
    gt_builder_end_if(&pass->builder, statement);
}

/* inherited: [variable_count], what each variable holds so far */
static void expand_path(expansion *pass, gt_continuation position, const gt_symbolic *inherited) {
    const gt_rules *rules = pass->rules;
    gt_symbolic *values = GT_NEW(pass->builder.arena, gt_symbolic, rules->variable_count);
    if (!values) {
        return;
    }
    memcpy(values, inherited, (size_t)rules->variable_count * sizeof *values);
    for (;;) {
        while (position.list == GT_NONE && position.outer) {
            position = *position.outer;
        }
        const gt_statement *statement = &rules->statements[position.list];
        position.list = statement->next;
        if (statement->kind == GT_RETURN) {
            expand_leaf(pass, &statement->leaf, values);
            return;
        }
        if (statement->kind == GT_IF) {
            expand_test(pass, statement, &position, values);
            return;
        }
        values[statement->target] =
            gt_symbolic_read(rules, statement->value, values, pass->builder.arena);
    }
}

/* Copies the first assignments, while they are their feature's only one. Returns what follows. */
static int keep_first_features(expansion *pass, gt_symbolic *values) {
    const gt_rules *rules = pass->rules;
    int index = rules->first;
    for (; rules->statements[index].kind == GT_ASSIGN; index = rules->statements[index].next) {
        const gt_statement *statement = &rules->statements[index];
        if (statement->target < rules->inputs ||
            gt_rules_count_assignments(rules, statement->target) > 1) {
            break;
        }
        gt_builder_assign(&pass->builder, statement->target,
                          write_out(pass, statement->value, values));
        values[statement->target] = gt_symbolic_variable(statement->target, pass->builder.arena);
    }
    return index;
}

static gt_status expand(const gt_rules *rules, bool keeps_first_features, gt_arena *arena,
                        gt_rules **tree, gt_error *error) {
    expansion pass = {.rules = rules, .builder = gt_builder_start_like(rules, arena)};
    gt_symbolic *values = GT_NEW(arena, gt_symbolic, rules->variable_count);
    GT_TRY(gt_arena_check(arena, error));
    for (int i = 0; i < rules->inputs; i++) {
        values[i] = gt_symbolic_variable(i, arena);
    }
    const int first = keeps_first_features ? keep_first_features(&pass, values) : rules->first;
    expand_path(&pass, (gt_continuation){.list = first}, values);
    return gt_builder_finish(&pass.builder, tree, error);
}

gt_status gt_rules_expand(const gt_rules *rules, gt_arena *arena, gt_rules **tree,
                          gt_error *error) {
    return expand(rules, false, arena, tree, error);
}

gt_status gt_rules_expand_branches(const gt_rules *rules, gt_arena *arena, gt_rules **tree,
                                   gt_error *error) {
    return expand(rules, true, arena, tree, error);
}

/* `after` is the number of paths from the end of the list on. */
static double count_paths(const gt_rules *rules, int list, double after) {
    while (list != GT_NONE && rules->statements[list].kind == GT_ASSIGN) {
        list = rules->statements[list].next;
    }
    if (list == GT_NONE) {
        return after;
    }
    const gt_statement *statement = &rules->statements[list];
    if (statement->kind == GT_RETURN) {
        return 1;
    }
    after = count_paths(rules, statement->next, after);
    return count_paths(rules, statement->then, after) +
           count_paths(rules, statement->otherwise, after);
}

double gt_rules_count_expanded_leaves(const gt_rules *rules) {
    return count_paths(rules, rules->first, 1);
}

typedef struct {
    const gt_rules *rules;
    double of_variable[GT_MAX_VARIABLES]; /* the most that any assignment so far has given it */
    double of_statement, total;
} operation_counter;

static void count_in_sum(void *context, gt_sum sum) {
    operation_counter *counter = context;
    for (int i = sum.first; i < sum.first + sum.count; i++) {
        const gt_term term = counter->rules->terms[i];
        if (gt_term_operation(counter->rules, term)) {
            counter->of_statement++;
        } else if (term.weight != 0 && term.variable >= 0) {
            counter->of_statement += counter->of_variable[term.variable];
        }
    }
}

static void count_in_statement(void *context, int index) {
    operation_counter *counter = context;
    counter->of_statement = 0;
    gt_sum sum;
    for (int i = 0; gt_statement_sum(counter->rules, index, i, &sum); i++) {
        gt_sum_visit(counter->rules, sum, count_in_sum, counter);
    }
    const gt_statement *statement = &counter->rules->statements[index];
    if (statement->kind == GT_ASSIGN) {
        double *count = &counter->of_variable[statement->target];
        *count = fmax(*count, counter->of_statement);
    } else {
        counter->total += counter->of_statement;
    }
}

double gt_rules_count_expanded_operations(const gt_rules *rules) {
    operation_counter counter = {.rules = rules};
    gt_rules_visit(rules, rules->first, count_in_statement, &counter);
    return counter.total;
}
