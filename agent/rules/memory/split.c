#include "rules/memory/split.h"

#include "rules/copy.h"
#include "rules/evaluate.h"
#include "rules/paths.h"

#include <math.h>

typedef enum {
    SAME_IN_EVERY_LEAF,
    LAST_VALUE, /* the same, and just an input */
    BY_ACTION,
    BY_TESTS
} update_kind;

typedef struct {
    update_kind kind;
    gt_sum value; /* in the first leaf */
    int input;    /* the variable of LAST_VALUE */
    int change;   /* the rules' own variable for the change of a LAST_VALUE, or GT_NONE */
    int next;     /* of BY_TESTS: the step's variable that its branches assign */
    int feature;  /* the step's variable */
} state_number;

typedef struct {
    const gt_rules *rules;
    int decision; /* the first statement of the body that can return */
    state_number *numbers;
    double *action_weights;
    gt_rules_builder builder;
    int variables[GT_MAX_VARIABLES];
    gt_copier copier;
} memory_splitter;

/* ---- How each number is updated ---- */

typedef struct {
    const gt_rules *rules;
    int cell;
    const gt_leaf *first;
    bool is_same, is_by_action;
    double *weights; /* [outputs], NaN for an action that no leaf has had */
} update_survey;

static void survey_leaf(void *context, int index) {
    update_survey *survey = context;
    const gt_rules *rules = survey->rules;
    const gt_leaf *leaf = &rules->statements[index].leaf;
    if (rules->statements[index].kind != GT_RETURN) {
        return;
    }
    if (!survey->first) {
        survey->first = leaf;
    }
    const gt_sum value = gt_leaf_update(rules, leaf, survey->cell);
    survey->is_same &=
        gt_sums_equal(rules, value, gt_leaf_update(rules, survey->first, survey->cell));
    survey->is_by_action &= gt_sum_is_number(rules, value);
    if (survey->is_by_action) {
        double *weight = &survey->weights[leaf->action - rules->action_start];
        const double constant = gt_sum_value(rules, value, NULL);
        survey->is_by_action = isnan(*weight) || *weight == constant;
        *weight = constant;
    }
}

static int find_last_value(const gt_rules *rules, gt_sum value) {
    if (!gt_sum_is_name(rules, value)) {
        return GT_NONE;
    }
    const int variable = gt_sum_only_variable(rules, value)->variable;
    const bool is_input = variable >= rules->memory && variable < gt_rules_argument_count(rules);
    return is_input && gt_rules_count_assignments(rules, variable) == 0 ? variable : GT_NONE;
}

/* Whether the variable always holds that number of the state, as it came. */
static bool holds_number(const gt_rules *rules, int variable, int cell) {
    const gt_statement *first = &rules->statements[rules->first];
    const bool is_alias = first->kind == GT_ASSIGN && first->target == variable &&
                          gt_sum_is_name(rules, first->value) &&
                          gt_sum_only_variable(rules, first->value)->variable == cell;
    return (is_alias || variable == cell) &&
           gt_rules_count_assignments(rules, variable) == (is_alias ? 1 : 0);
}

/* The feature that the rules set to `input - number` before they decide, or GT_NONE. */
static int find_change(const memory_splitter *splitter, int input, int cell) {
    const gt_rules *rules = splitter->rules;
    for (int at = rules->first; at != splitter->decision; at = rules->statements[at].next) {
        const gt_statement *statement = &rules->statements[at];
        if (statement->kind != GT_ASSIGN || statement->value.count != 3 ||
            statement->target < gt_rules_argument_count(rules)) {
            continue;
        }
        const gt_term *terms = &rules->terms[statement->value.first];
        if (terms[0].variable == input && terms[0].weight == 1 && terms[1].weight == -1 &&
            terms[2].weight == 0 && holds_number(rules, terms[1].variable, cell) &&
            gt_rules_count_assignments(rules, statement->target) == 1) {
            return statement->target;
        }
    }
    return GT_NONE;
}

static void classify(memory_splitter *splitter, int cell) {
    const gt_rules *rules = splitter->rules;
    update_survey survey = {
        .rules = rules,
        .cell = cell,
        .is_same = true,
        .is_by_action = rules->leaf_kind == GT_RETURNS_ACTION && !rules->has_masks,
        .weights = &splitter->action_weights[cell * rules->outputs],
    };
    for (int action = 0; action < rules->outputs; action++) {
        survey.weights[action] = NAN;
    }
    gt_rules_visit(rules, rules->first, survey_leaf, &survey);
    state_number *number = &splitter->numbers[cell];
    number->value = gt_leaf_update(rules, survey.first, cell);
    number->input = find_last_value(rules, number->value);
    if (survey.is_same && !gt_list_changes_sum(rules, splitter->decision, number->value)) {
        number->kind = number->input == GT_NONE ? SAME_IN_EVERY_LEAF : LAST_VALUE;
    } else {
        number->kind = survey.is_by_action ? BY_ACTION : BY_TESTS;
    }
    number->change =
        number->kind == LAST_VALUE ? find_change(splitter, number->input, cell) : GT_NONE;
    for (int action = 0; action < rules->outputs; action++) {
        if (number->kind != BY_ACTION || isnan(survey.weights[action])) {
            survey.weights[action] = 0;
        }
    }
}

/* ---- The step ---- */

/* A lone number is the argument `state` itself, and the first line often gives it a better name. */
static const char *name_of_number(const gt_rules *rules, int cell) {
    const gt_statement *first = &rules->statements[rules->first];
    if (rules->memory > 1) {
        return rules->names[cell];
    }
    const bool is_alias = first->kind == GT_ASSIGN && gt_sum_is_name(rules, first->value) &&
                          gt_sum_only_variable(rules, first->value)->variable == 0;
    return is_alias ? rules->names[first->target] : "last_state";
}

/* As the sum of an integrator is, before any branch. */
static bool is_assigned_once_on_every_path(const memory_splitter *splitter, int variable) {
    const gt_rules *rules = splitter->rules;
    for (int index = rules->first; index != splitter->decision;
         index = rules->statements[index].next) {
        if (rules->statements[index].kind == GT_ASSIGN &&
            rules->statements[index].target == variable) {
            return gt_rules_count_assignments(rules, variable) == 1;
        }
    }
    return false;
}

/* The step's arguments stay as they came, so it assigns copies of them. One that is assigned once
 * on every path gets its new variable there. */
static void add_step_variables(memory_splitter *splitter) {
    const gt_rules *rules = splitter->rules;
    gt_rules_builder *builder = &splitter->builder;
    const int arguments = gt_rules_argument_count(rules);
    for (int variable = 0; variable < arguments; variable++) {
        const char *name = variable < rules->memory ? "" : rules->names[variable];
        splitter->variables[variable] =
            gt_builder_argument(builder, gt_arena_copy(builder->arena, name));
    }
    for (int cell = 0; !builder->arena->failed && cell < rules->memory; cell++) {
        builder->rules.names[cell] = gt_builder_unused_name(builder, name_of_number(rules, cell));
    }
    for (int variable = 0; variable < rules->variable_count; variable++) {
        const bool needs_copy = gt_rules_count_assignments(rules, variable) > 0 &&
                                !is_assigned_once_on_every_path(splitter, variable);
        if (variable >= arguments || needs_copy) {
            splitter->variables[variable] =
                gt_builder_unique_feature(builder, rules->names[variable]);
        }
        if (variable < arguments && splitter->variables[variable] != variable) {
            gt_builder_assign(builder, splitter->variables[variable],
                              gt_builder_name_sum(builder, variable));
        }
    }
}

static void add_features(memory_splitter *splitter) {
    const gt_rules *rules = splitter->rules;
    gt_rules_builder *builder = &splitter->builder;
    for (int cell = 0; cell < rules->memory; cell++) {
        state_number *number = &splitter->numbers[cell];
        number->feature = cell;
        if (number->kind == BY_TESTS) {
            number->next = gt_builder_unique_feature(builder, "next_state");
        } else if (number->change != GT_NONE) {
            number->feature = splitter->variables[number->change];
        } else if (number->kind == LAST_VALUE) {
            number->feature = gt_builder_unique_feature(
                builder, gt_arena_format(builder->arena, "%s_change", rules->names[number->input]));
            gt_builder_term(builder, number->input, 1);
            gt_builder_term(builder, cell, -1);
            gt_builder_assign(builder, number->feature, gt_builder_end_sum(builder));
        }
    }
}

static void assign_next_state(memory_splitter *splitter, const gt_leaf *leaf) {
    for (int cell = 0; cell < splitter->rules->memory; cell++) {
        if (splitter->numbers[cell].kind == BY_TESTS) {
            const gt_sum value = gt_leaf_update(splitter->rules, leaf, cell);
            gt_builder_assign(&splitter->builder, splitter->numbers[cell].next,
                              gt_copy_sum(&splitter->copier, value));
        }
    }
}

static void copy_assignment(memory_splitter *splitter, const gt_statement *assignment) {
    gt_rules_builder *builder = &splitter->builder;
    const gt_sum value = gt_copy_sum(&splitter->copier, assignment->value);
    int *target = &splitter->variables[assignment->target];
    if (*target < builder->argument_count) {
        *target = gt_builder_unique_feature(
            builder, gt_arena_format(builder->arena, "new_%s", builder->rules.names[*target]));
    }
    gt_builder_assign(builder, *target, value);
}

/* Copies the statements up to `end`, with assignments in place of returns. What follows an `if`
 * that can return is therefore copied into its branches. */
static void copy_without_returns(memory_splitter *splitter, int list, int end,
                                 const gt_continuation *rest) {
    const gt_rules *rules = splitter->rules;
    gt_rules_builder *builder = &splitter->builder;
    for (int index = list; index != end; index = rules->statements[index].next) {
        const gt_statement *statement = &rules->statements[index];
        if (builder->rules.condition_count > GT_MAX_CONDITIONS || builder->arena->failed) {
            return; /* gt_builder_finish() refuses it. */
        }
        if (statement->kind == GT_RETURN) {
            assign_next_state(splitter, &statement->leaf);
            return;
        }
        if (statement->kind == GT_ASSIGN) {
            copy_assignment(splitter, statement);
            continue;
        }
        const gt_continuation after = {.list = statement->next, .outer = rest};
        const gt_continuation *branch_rest =
            gt_statement_can_return(rules, statement) ? &after : NULL;
        const int test = gt_copy_if(&splitter->copier, statement);
        copy_without_returns(splitter, statement->then, GT_NONE, branch_rest);
        gt_builder_else(builder, test);
        copy_without_returns(splitter, statement->otherwise, GT_NONE, branch_rest);
        gt_builder_end_if(builder, test);
        if (branch_rest) {
            return;
        }
    }
    if (rest) {
        copy_without_returns(splitter, rest->list, GT_NONE, rest->outer);
    }
}

static gt_sum next_value(memory_splitter *splitter, const state_number *number) {
    if (number->kind == BY_ACTION) {
        return gt_builder_constant(&splitter->builder, 0);
    }
    if (number->kind == BY_TESTS) {
        return gt_builder_name_sum(&splitter->builder, number->next);
    }
    return gt_copy_sum(&splitter->copier, number->value);
}

static gt_status write_step(memory_splitter *splitter, gt_rules **step, gt_error *error) {
    const gt_rules *rules = splitter->rules;
    gt_rules_builder *builder = &splitter->builder;
    bool needs_tests = false;
    for (int cell = 0; cell < rules->memory; cell++) {
        needs_tests |= splitter->numbers[cell].kind == BY_TESTS;
    }
    add_step_variables(splitter);
    add_features(splitter);
    copy_without_returns(splitter, rules->first, needs_tests ? GT_NONE : splitter->decision, NULL);
    for (int i = 0; i < 2 * rules->memory; i++) {
        const state_number *number = &splitter->numbers[i % rules->memory];
        const gt_sum sum = i < rules->memory ? gt_builder_name_sum(builder, number->feature)
                                             : next_value(splitter, number);
        gt_builder_expression(builder,
                              (gt_expression){.sum = sum, .low = -INFINITY, .high = INFINITY});
    }
    gt_builder_return_values(builder, GT_RETURNS_EXPRESSIONS, GT_NONE);
    return gt_builder_finish(builder, step, error);
}

/* ---- The rules without their memory ---- */

/* The number of the state whose change the variable is, or GT_NONE. */
static int changed_number(const memory_splitter *splitter, int variable) {
    for (int cell = 0; cell < splitter->rules->memory; cell++) {
        if (splitter->numbers[cell].change == variable) {
            return cell;
        }
    }
    return GT_NONE;
}

/* The changes that the rules compute are arguments now, so their assignments are left out. */
static void copy_body(memory_splitter *splitter) {
    gt_rules *body = gt_rules_clone(splitter->rules, splitter->builder.arena);
    if (!body) {
        return;
    }
    for (int *link = &body->first; *link != splitter->decision;) {
        gt_statement *statement = &body->statements[*link];
        if (statement->kind == GT_ASSIGN &&
            changed_number(splitter, statement->target) != GT_NONE) {
            *link = statement->next;
        } else {
            link = &statement->next;
        }
    }
    gt_copy_list(
        &(gt_copier){.builder = &splitter->builder, .from = body, .variables = splitter->variables},
        body->first, NULL, NULL);
}

static gt_status write_wide(memory_splitter *splitter, const gt_rules *step, gt_rules **wide,
                            gt_error *error) {
    const gt_rules *rules = splitter->rules;
    gt_rules_builder *builder = &splitter->builder;
    *builder = gt_builder_start(builder->arena);
    const int arguments = gt_rules_argument_count(rules);
    for (int variable = rules->memory; variable < arguments; variable++) {
        splitter->variables[variable] = gt_builder_argument(builder, step->names[variable]);
    }
    for (int cell = 0; cell < rules->memory; cell++) {
        splitter->variables[cell] =
            gt_builder_argument(builder, step->names[splitter->numbers[cell].feature]);
    }
    for (int variable = arguments; variable < rules->variable_count; variable++) {
        const int cell = changed_number(splitter, variable);
        splitter->variables[variable] =
            cell == GT_NONE ? gt_builder_unique_feature(builder, rules->names[variable])
                            : splitter->variables[cell];
    }
    for (int cell = 0; cell < rules->memory; cell++) {
        const state_number *number = &splitter->numbers[cell];
        if (number->kind == LAST_VALUE) {
            const int last_value = gt_builder_unique_feature(builder, step->names[cell]);
            gt_builder_term(builder, splitter->variables[number->input], 1);
            gt_builder_term(builder, splitter->variables[cell], -1);
            gt_builder_assign(builder, last_value, gt_builder_end_sum(builder));
            splitter->variables[cell] = last_value;
        }
    }
    if (rules->has_masks) {
        gt_builder_use_masks(builder, rules->action_start, rules->outputs);
    }
    copy_body(splitter);
    return gt_builder_finish(builder, wide, error);
}

gt_status gt_memory_split(const gt_rules *rules, gt_arena *arena, gt_memory **memory,
                          gt_rules **wide, gt_error *error) {
    memory_splitter splitter = {
        .rules = rules,
        .decision = rules->first,
        .numbers = GT_NEW(arena, state_number, rules->memory),
        .action_weights = GT_NEW(arena, double, (rules->memory * rules->outputs)),
        .builder = gt_builder_start(arena),
    };
    splitter.copier =
        (gt_copier){.builder = &splitter.builder, .from = rules, .variables = splitter.variables};
    double *start = GT_NEW(arena, double, rules->memory);
    gt_memory *split = GT_NEW(arena, gt_memory, 1);
    GT_TRY(gt_arena_check(arena, error));
    while (!gt_statement_can_return(rules, &rules->statements[splitter.decision])) {
        splitter.decision = rules->statements[splitter.decision].next;
    }
    for (int cell = 0; cell < rules->memory; cell++) {
        start[cell] = rules->start[cell];
        classify(&splitter, cell);
    }
    *split = (gt_memory){.size = rules->memory,
                         .inputs = rules->inputs,
                         .feature_count = rules->memory,
                         .start = start,
                         .action_weights = splitter.action_weights};
    *memory = split;
    GT_TRY(write_step(&splitter, &split->step, error));
    return write_wide(&splitter, split->step, wide, error);
}
