#include "rules/builder.h"

#include "base/floats.h"
#include "rules/masks.h"

#include <math.h>
#include <string.h>

enum { FIRST_CAPACITY = 16 };

gt_rules_builder gt_builder_start(gt_arena *arena) {
    return (gt_rules_builder){.arena = arena, .rules.first = GT_NONE, .last_statement = GT_NONE};
}

gt_rules_builder gt_builder_start_like(const gt_rules *rules, gt_arena *arena) {
    gt_rules_builder builder = gt_builder_start(arena);
    for (int variable = 0; variable < rules->variable_count; variable++) {
        gt_builder_feature(&builder, rules->names[variable]);
    }
    builder.argument_count = rules->inputs;
    builder.rules.has_masks = rules->has_masks;
    builder.rules.action_start = rules->action_start;
    builder.rules.outputs = rules->outputs;
    return builder;
}

void gt_builder_use_masks(gt_rules_builder *builder, int start, int count) {
    builder->rules.has_masks = true;
    builder->rules.action_start = start;
    builder->rules.outputs = count;
}

/* Returns `array`, which holds `count` items, or a longer copy if it is full. Capacities are powers
 * of two, so the count alone shows when. The caller must check the arena before it writes. */
static void *make_room(gt_arena *arena, void *array, int count, size_t item_size) {
    const bool is_full = count == 0 || (count >= FIRST_CAPACITY && (count & (count - 1)) == 0);
    if (!is_full) {
        return array;
    }
    void *longer = gt_arena_alloc(arena, (size_t)GT_MAX(FIRST_CAPACITY, 2 * count), item_size);
    if (!longer) {
        return array;
    }
    if (count > 0) {
        memcpy(longer, array, (size_t)count * item_size);
    }
    return longer;
}

/* A copy with the capacity that make_room() expects. */
static void *copy_array(gt_arena *arena, const void *array, int count, size_t item_size) {
    int capacity = FIRST_CAPACITY;
    while (capacity < count) {
        capacity *= 2;
    }
    void *copy = gt_arena_alloc(arena, (size_t)capacity, item_size);
    if (copy && count > 0) {
        memcpy(copy, array, (size_t)count * item_size);
    }
    return copy;
}

gt_rules_builder gt_builder_resume(const gt_rules *rules, gt_arena *arena) {
    gt_rules copy = *rules;
    copy.names = copy_array(arena, rules->names, rules->variable_count, sizeof(const char *));
    copy.statements =
        copy_array(arena, rules->statements, rules->statement_count, sizeof(gt_statement));
    copy.conditions =
        copy_array(arena, rules->conditions, rules->condition_count, sizeof(gt_condition));
    copy.terms = copy_array(arena, rules->terms, rules->term_count, sizeof(gt_term));
    copy.operations =
        copy_array(arena, rules->operations, rules->operation_count, sizeof(gt_operation));
    copy.expressions =
        copy_array(arena, rules->expressions, rules->expression_count, sizeof(gt_expression));
    copy.fallbacks = copy_array(arena, rules->fallbacks, rules->fallback_count, sizeof(int));
    copy.shares = NULL;
    copy.support = NULL;
    return (gt_rules_builder){.arena = arena,
                              .rules = copy,
                              .argument_count = gt_rules_argument_count(rules),
                              .last_statement = GT_NONE,
                              .first_term = rules->term_count,
                              .first_condition = rules->condition_count,
                              .first_expression = rules->expression_count};
}

int gt_builder_feature(gt_rules_builder *builder, const char *name) {
    gt_rules *rules = &builder->rules;
    rules->names = make_room(builder->arena, rules->names, rules->variable_count, sizeof name);
    if (builder->arena->failed) {
        return 0;
    }
    rules->names[rules->variable_count] = name;
    return rules->variable_count++;
}

int gt_builder_numbered_feature(gt_rules_builder *builder, const gt_rules *other) {
    char name[16];
    int number = 0;
    do {
        gt_format(name, sizeof name, "f%d", ++number);
    } while (!builder->arena->failed &&
             (gt_rules_have_name(&builder->rules, name) || gt_rules_have_name(other, name)));
    return gt_builder_feature(builder, gt_arena_copy(builder->arena, name));
}

int gt_builder_argument(gt_rules_builder *builder, const char *name) {
    builder->argument_count++;
    return gt_builder_feature(builder, name);
}

static void add_term(gt_rules_builder *builder, gt_term term) {
    gt_rules *rules = &builder->rules;
    rules->terms = make_room(builder->arena, rules->terms, rules->term_count, sizeof term);
    if (!builder->arena->failed) {
        rules->terms[rules->term_count++] = term;
    }
}

void gt_builder_term(gt_rules_builder *builder, int variable, double weight) {
    add_term(builder, gt_variable_term(variable, weight));
}

gt_sum gt_builder_end_sum(gt_rules_builder *builder) {
    const gt_rules *rules = &builder->rules;
    if (rules->term_count == builder->first_term ||
        rules->terms[rules->term_count - 1].variable != GT_CONSTANT) {
        gt_builder_term(builder, GT_CONSTANT, 0);
    }
    const gt_sum sum = {.first = builder->first_term,
                        .count = rules->term_count - builder->first_term};
    builder->first_term = rules->term_count;
    return sum;
}

gt_sum gt_builder_constant(gt_rules_builder *builder, double value) {
    gt_builder_term(builder, GT_CONSTANT, value);
    return gt_builder_end_sum(builder);
}

gt_sum gt_builder_sum(gt_rules_builder *builder, const gt_term *terms, int count) {
    for (int i = 0; i < count; i++) {
        add_term(builder, terms[i]);
    }
    return gt_builder_end_sum(builder);
}

gt_term gt_builder_operation(gt_rules_builder *builder, gt_operation operation) {
    gt_rules *rules = &builder->rules;
    rules->operations =
        make_room(builder->arena, rules->operations, rules->operation_count, sizeof operation);
    if (builder->arena->failed) {
        return gt_constant_term(0);
    }
    rules->operations[rules->operation_count] = operation;
    return (gt_term){.variable = GT_OPERATION, .operation = rules->operation_count++, .weight = 1};
}

void gt_builder_condition(gt_rules_builder *builder, gt_sum left, gt_comparison comparison,
                          gt_sum right) {
    gt_rules *rules = &builder->rules;
    rules->conditions =
        make_room(builder->arena, rules->conditions, rules->condition_count, sizeof(gt_condition));
    if (!builder->arena->failed) {
        rules->conditions[rules->condition_count++] =
            (gt_condition){.left = left, .right = right, .comparison = comparison};
    }
}

void gt_builder_threshold(gt_rules_builder *builder, int variable, gt_comparison comparison,
                          double threshold) {
    gt_builder_term(builder, variable, 1);
    const gt_sum left = gt_builder_end_sum(builder);
    const gt_sum right = gt_builder_constant(builder, threshold);
    gt_builder_condition(builder, left, comparison, right);
}

void gt_builder_level(gt_rules_builder *builder, int level) {
    if (!builder->arena->failed) {
        builder->rules.conditions[builder->rules.condition_count - 1].level = level;
    }
}

static int *open_link(gt_rules_builder *builder) {
    if (builder->last_statement == GT_NONE) {
        return &builder->rules.first;
    }
    gt_statement *last = &builder->rules.statements[builder->last_statement];
    switch (builder->link) {
    case GT_LINK_THEN:
        return &last->then;
    case GT_LINK_OTHERWISE:
        return &last->otherwise;
    case GT_LINK_NEXT:
        break;
    }
    return &last->next;
}

static void continue_at(gt_rules_builder *builder, int statement, gt_link_kind link) {
    builder->last_statement = statement;
    builder->link = link;
}

/* Fills in the statement's links and its line, and returns its index. */
static int add_statement(gt_rules_builder *builder, gt_statement statement) {
    gt_rules *rules = &builder->rules;
    rules->statements =
        make_room(builder->arena, rules->statements, rules->statement_count, sizeof statement);
    if (builder->arena->failed) {
        return GT_NONE;
    }
    statement.line = builder->line;
    statement.next = GT_NONE;
    statement.then = GT_NONE;
    statement.otherwise = GT_NONE;
    const int index = rules->statement_count++;
    rules->statements[index] = statement;
    *open_link(builder) = index;
    continue_at(builder, index, GT_LINK_NEXT);
    return index;
}

int gt_builder_if(gt_rules_builder *builder) {
    const int end = builder->rules.condition_count;
    const int statement =
        add_statement(builder, (gt_statement){
                                   .kind = GT_IF,
                                   .first_condition = builder->first_condition,
                                   .condition_count = end - builder->first_condition,
                               });
    builder->first_condition = end;
    continue_at(builder, statement, GT_LINK_THEN);
    return statement;
}

void gt_builder_else(gt_rules_builder *builder, int statement) {
    continue_at(builder, statement, GT_LINK_OTHERWISE);
}

void gt_builder_end_if(gt_rules_builder *builder, int statement) {
    continue_at(builder, statement, GT_LINK_NEXT);
}

void gt_builder_assign(gt_rules_builder *builder, int target, gt_sum value) {
    add_statement(builder, (gt_statement){.kind = GT_ASSIGN, .target = target, .value = value});
}

void gt_builder_assign_before(gt_rules_builder *builder, int statement, int target, gt_sum value) {
    gt_rules *rules = &builder->rules;
    continue_at(builder, GT_NONE, GT_LINK_NEXT);
    for (int index = rules->first; index != statement; index = rules->statements[index].next) {
        continue_at(builder, index, GT_LINK_NEXT);
    }
    gt_builder_assign(builder, target, value);
    if (!builder->arena->failed) {
        rules->statements[builder->last_statement].next = statement;
    }
}

void gt_builder_overwrite_with_assignment(gt_rules_builder *builder, int statement, int target,
                                          gt_sum value) {
    builder->rules.statements[statement] = (gt_statement){.kind = GT_ASSIGN,
                                                          .next = GT_NONE,
                                                          .then = GT_NONE,
                                                          .otherwise = GT_NONE,
                                                          .target = target,
                                                          .value = value};
    continue_at(builder, statement, GT_LINK_NEXT);
}

void gt_builder_expression(gt_rules_builder *builder, gt_expression expression) {
    gt_rules *rules = &builder->rules;
    rules->expressions =
        make_room(builder->arena, rules->expressions, rules->expression_count, sizeof expression);
    if (!builder->arena->failed) {
        rules->expressions[rules->expression_count++] = expression;
    }
}

void gt_builder_number(gt_rules_builder *builder, double value) {
    const gt_sum sum = gt_builder_constant(builder, value);
    gt_builder_expression(builder, (gt_expression){.sum = sum, .low = -INFINITY, .high = INFINITY});
}

static void add_leaf(gt_rules_builder *builder, gt_leaf_kind kind, gt_leaf leaf) {
    builder->rules.leaf_kind = kind;
    if (leaf.next_state != GT_NONE) {
        builder->rules.memory = 1;
    }
    add_statement(builder, (gt_statement){.kind = GT_RETURN, .leaf = leaf});
}

void gt_builder_return_action(gt_rules_builder *builder, int action, int next_state) {
    gt_rules *rules = &builder->rules;
    int lowest = action;
    int highest = action;
    if (rules->outputs > 0) {
        lowest = GT_MIN(action, rules->action_start);
        highest = GT_MAX(action, rules->action_start + rules->outputs - 1);
    }
    rules->action_start = lowest;
    rules->outputs = highest - lowest + 1;
    add_leaf(builder, GT_RETURNS_ACTION, (gt_leaf){.action = action, .next_state = next_state});
}

void gt_builder_return_preferences(gt_rules_builder *builder, const int *actions, int count) {
    gt_rules *rules = &builder->rules;
    const gt_leaf leaf = {.action = actions[0],
                          .next_state = GT_NONE,
                          .first_fallback = rules->fallback_count,
                          .fallback_count = count - 1};
    for (int rank = 1; rank < count; rank++) {
        rules->fallbacks =
            make_room(builder->arena, rules->fallbacks, rules->fallback_count, sizeof(int));
        if (!builder->arena->failed) {
            rules->fallbacks[rules->fallback_count++] = actions[rank];
        }
    }
    add_leaf(builder, GT_RETURNS_ACTION, leaf);
}

void gt_builder_copy_action(gt_rules_builder *builder, const gt_rules *rules, const gt_leaf *leaf) {
    if (!rules->has_masks) {
        gt_builder_return_action(builder, leaf->action, GT_NONE);
        return;
    }
    int actions[GT_MAX_ACTIONS] = {0};
    for (int rank = 0; rank <= leaf->fallback_count; rank++) {
        actions[rank] = gt_leaf_preference(rules, leaf, rank);
    }
    gt_builder_return_preferences(builder, actions, 1 + leaf->fallback_count);
}

void gt_builder_return_best(gt_rules_builder *builder, const double *scores, int start, int count) {
    gt_rules *rules = &builder->rules;
    if (!rules->has_masks) {
        gt_builder_return_action(builder, start + gt_argmax(scores, count), GT_NONE);
        return;
    }
    /* An insertion sort keeps equal scores in the order of their actions. */
    int actions[GT_MAX_ACTIONS] = {0};
    for (int index = 0; index < count; index++) {
        int rank = index;
        for (; rank > 0 && scores[actions[rank - 1] - start] < scores[index]; rank--) {
            actions[rank] = actions[rank - 1];
        }
        actions[rank] = start + index;
    }
    gt_builder_return_preferences(builder, actions, count);
    if (!builder->arena->failed) {
        gt_leaf_trim(rules, &rules->statements[builder->last_statement].leaf);
    }
}

void gt_builder_return_values(gt_rules_builder *builder, gt_leaf_kind kind, int next_state) {
    gt_rules *rules = &builder->rules;
    rules->outputs = rules->expression_count - builder->first_expression;
    add_leaf(builder, kind,
             (gt_leaf){.first = builder->first_expression, .next_state = next_state});
    builder->first_expression = rules->expression_count;
}

void gt_builder_return_like(gt_rules_builder *builder, const gt_rules *rules, const gt_leaf *leaf) {
    if (rules->leaf_kind != GT_RETURNS_ACTION) {
        gt_builder_return_values(builder, rules->leaf_kind, leaf->next_state);
        return;
    }
    int actions[GT_MAX_ACTIONS] = {0};
    for (int rank = 0; rank <= leaf->fallback_count; rank++) {
        actions[rank] = gt_leaf_preference(rules, leaf, rank);
    }
    gt_builder_return_preferences(builder, actions, 1 + leaf->fallback_count);
}

void gt_builder_use_state(gt_rules_builder *builder, const double *start, int count) {
    builder->rules.start = start;
    builder->rules.memory = count;
}

void gt_builder_next_state(gt_rules_builder *builder, const gt_sum *values) {
    gt_rules *rules = &builder->rules;
    if (builder->arena->failed) {
        return;
    }
    rules->statements[builder->last_statement].leaf.first_update = rules->expression_count;
    for (int i = 0; i < rules->memory; i++) {
        gt_builder_expression(
            builder, (gt_expression){.sum = values[i], .low = -INFINITY, .high = INFINITY});
    }
    builder->first_expression = rules->expression_count;
}

/* Whether a list that is printed at that indentation, inside that many tests, keeps to the limits.
 */
static bool is_shallow_enough(const gt_rules *rules, int list, int nesting, int chain) {
    if (list != GT_NONE && (nesting > GT_MAX_NESTING || chain > GT_MAX_CHAIN)) {
        return false;
    }
    for (int index = list; index != GT_NONE; index = rules->statements[index].next) {
        const gt_statement *statement = &rules->statements[index];
        const int else_nesting =
            gt_list_is_elif(rules, statement->otherwise) ? nesting : nesting + 1;
        if (!is_shallow_enough(rules, statement->then, nesting + 1, chain + 1) ||
            !is_shallow_enough(rules, statement->otherwise, else_nesting, chain + 1)) {
            return false;
        }
    }
    return true;
}

static gt_status check_printable(const gt_rules *rules, gt_error *error) {
    if (rules->variable_count > GT_MAX_VARIABLES || rules->condition_count > GT_MAX_CONDITIONS) {
        return GT_REFUSE(error, "rules may have %d names and %d conditions; use a smaller tree",
                         GT_MAX_VARIABLES, GT_MAX_CONDITIONS);
    }
    if (!is_shallow_enough(rules, rules->first, 1, 0)) {
        return GT_REFUSE(error,
                         "rules may nest %d deep, and %d tests may lead to a line; use a shallower "
                         "tree",
                         GT_MAX_NESTING, GT_MAX_CHAIN);
    }
    for (int i = 0; i < rules->term_count; i++) {
        if (!isfinite(rules->terms[i].weight)) {
            return GT_REFUSE(error,
                             "the rules would hold %g; use larger units for the observations",
                             rules->terms[i].weight);
        }
    }
    return GT_OK;
}

gt_status gt_builder_finish(gt_rules_builder *builder, gt_rules **rules, gt_error *error) {
    gt_rules *built = &builder->rules;
    /* Whoever copies an array may count on it not being NULL, even when it is empty. */
    if (!built->conditions) {
        built->conditions = GT_NEW(builder->arena, gt_condition, 0);
    }
    if (!built->terms) {
        built->terms = GT_NEW(builder->arena, gt_term, 0);
    }
    if (!built->operations) {
        built->operations = GT_NEW(builder->arena, gt_operation, 0);
    }
    if (!built->fallbacks) {
        built->fallbacks = GT_NEW(builder->arena, int, 0);
    }
    if (built->has_masks) {
        gt_rules_adopt_masks(built, builder->arena);
    }
    gt_rules *result = GT_NEW(builder->arena, gt_rules, 1);
    GT_TRY(gt_arena_check(builder->arena, error));
    GT_TRY(check_printable(built, error));
    built->inputs = builder->argument_count - built->memory;
    *result = *built;
    *rules = result;
    return GT_OK;
}
