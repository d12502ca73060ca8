#include "rules/copy.h"

static gt_term copy_term(const gt_copier *copier, gt_term term) {
    const gt_operation *operation = gt_term_operation(copier->from, term);
    if (!operation) {
        const bool has_variable = term.variable >= 0;
        return gt_variable_term(has_variable ? copier->variables[term.variable] : GT_CONSTANT,
                                term.weight);
    }
    gt_operation copy = *operation;
    for (int k = 0; k < gt_operation_arity(operation); k++) {
        copy.operands[k] = gt_copy_sum(copier, operation->operands[k]);
    }
    gt_term copied = gt_builder_operation(copier->builder, copy);
    copied.weight = term.weight;
    return copied;
}

gt_sum gt_copy_sum(const gt_copier *copier, gt_sum sum) {
    gt_term *terms = GT_NEW(copier->builder->arena, gt_term, sum.count);
    int count = 0;
    for (int i = 0; terms && i < sum.count; i++) {
        const gt_term term = copier->from->terms[sum.first + i];
        if (term.weight != 0) {
            terms[count++] = copy_term(copier, term);
        }
    }
    return gt_builder_sum(copier->builder, terms, count);
}

int gt_copy_if(const gt_copier *copier, const gt_statement *statement) {
    for (int i = 0; i < statement->condition_count; i++) {
        const gt_condition *condition = gt_statement_condition(copier->from, statement, i);
        const gt_sum left = gt_copy_sum(copier, condition->left);
        const gt_sum right = gt_copy_sum(copier, condition->right);
        gt_builder_condition(copier->builder, left, condition->comparison, right);
        gt_builder_level(copier->builder, condition->level);
    }
    return gt_builder_if(copier->builder);
}

/* Ends a leaf with the action of that one, and without its next state. */
static void copy_action(const gt_copier *copier, const gt_leaf *leaf) {
    const gt_rules *from = copier->from;
    if (from->leaf_kind == GT_RETURNS_ACTION) {
        gt_builder_copy_action(copier->builder, from, leaf);
        return;
    }
    for (int k = 0; k < from->outputs; k++) {
        gt_expression expression = *gt_leaf_expression(from, leaf, k);
        expression.sum = gt_copy_sum(copier, expression.sum);
        gt_builder_expression(copier->builder, expression);
    }
    gt_builder_return_values(copier->builder, from->leaf_kind, GT_NONE);
}

void gt_copy_list(const gt_copier *copier, int list, gt_copy_visitor visit, void *context) {
    gt_rules_builder *builder = copier->builder;
    for (int index = list; index != GT_NONE; index = copier->from->statements[index].next) {
        const gt_statement *statement = &copier->from->statements[index];
        builder->line = statement->line;
        if (statement->kind == GT_ASSIGN) {
            gt_builder_assign(builder, copier->variables[statement->target],
                              gt_copy_sum(copier, statement->value));
        } else if (statement->kind == GT_RETURN) {
            copy_action(copier, &statement->leaf);
        } else {
            gt_copy_if(copier, statement);
        }
        const int copy = builder->last_statement;
        if (visit && !builder->arena->failed) {
            visit(context, index, copy);
        }
        if (statement->kind == GT_IF) {
            gt_copy_list(copier, statement->then, visit, context);
            gt_builder_else(builder, copy);
            gt_copy_list(copier, statement->otherwise, visit, context);
            gt_builder_end_if(builder, copy);
        }
    }
}

gt_sum gt_builder_name_sum(gt_rules_builder *builder, int variable) {
    gt_builder_term(builder, variable, 1);
    return gt_builder_end_sum(builder);
}

const char *gt_builder_unused_name(gt_rules_builder *builder, const char *name) {
    const char *unused = gt_arena_copy(builder->arena, name);
    for (int number = 2; !builder->arena->failed && gt_rules_have_name(&builder->rules, unused);
         number++) {
        unused = gt_arena_format(builder->arena, "%s_%d", name, number);
    }
    return unused;
}

int gt_builder_unique_feature(gt_rules_builder *builder, const char *name) {
    return gt_builder_feature(builder, gt_builder_unused_name(builder, name));
}
