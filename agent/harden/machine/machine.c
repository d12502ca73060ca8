#include "harden/machine/machine.h"

#include "base/floats.h"
#include "data/arguments.h"
#include "policy/rules_file.h"
#include "rules/builder.h"

#include <string.h>

/* The significant digits that a leaf keeps, and the decimal places that a probability may take. */
enum { ACTION_DIGITS = 4, PROBABILITY_DIGITS = 2, PROBABILITY_PLACES = 4 };

/* The state is the first argument of the rules. */
enum { STATE_VARIABLE = 0 };

int gt_machine_find_leaf(const gt_machine *machine, const double *thresholds, int state,
                         const double *inputs) {
    int index = 0;
    while (machine->nodes[index].is_gate) {
        const gt_machine_node *gate = &machine->nodes[index];
        bool fails = state != gate->bin;
        if (gate->feature != GT_STATE_FEATURE) {
            fails = inputs[gate->feature - GT_FIRST_INPUT_FEATURE] > thresholds[index];
        }
        index = fails ? gate->children[1] : gate->children[0];
    }
    return index;
}

typedef struct {
    const gt_machine *machine;
    const double *thresholds, *values;
    const gt_model *like;
    gt_arguments arguments;
    gt_rules_builder builder;
} rules_emitter;

/* No probability is rounded to 0, and the largest takes what makes the sum 1. */
static void emit_probabilities(gt_rules_builder *builder, const double *exact, int count) {
    const int largest = gt_argmax(exact, count);
    const double whole = pow(10, PROBABILITY_PLACES);
    double parts[GT_MAX_ACTIONS];
    parts[largest] = whole;
    for (int k = 0; k < count; k++) {
        if (k != largest) {
            parts[k] = fmax(1, round(gt_round_to_digits(exact[k], PROBABILITY_DIGITS) * whole));
            parts[largest] -= parts[k];
        }
    }
    for (int k = 0; k < count; k++) {
        gt_builder_number(builder, parts[k] / whole);
    }
}

static void emit_leaf(rules_emitter *emitter, int leaf) {
    const gt_spaces *spaces = &emitter->like->spaces;
    gt_rules_builder *builder = &emitter->builder;
    const int next_state = emitter->machine->nodes[leaf].next_state;
    if (spaces->continuous) {
        gt_builder_number(builder, gt_round_to_digits(emitter->values[leaf], ACTION_DIGITS));
        gt_builder_return_values(builder, GT_RETURNS_EXPRESSIONS, next_state);
    } else {
        emit_probabilities(builder, &emitter->values[leaf * spaces->action_count],
                           spaces->action_count);
        gt_builder_return_values(builder, GT_RETURNS_DISTRIBUTION, next_state);
    }
}

static int count_leaves(const gt_machine *machine, int index) {
    const gt_machine_node *node = &machine->nodes[index];
    if (!node->is_gate) {
        return 1;
    }
    return count_leaves(machine, node->children[0]) + count_leaves(machine, node->children[1]);
}

/* The indicators of one category share a variable. */
static int variable_of_input(const gt_arguments *arguments, int input) {
    int argument = 0;
    while (strcmp(arguments->names[argument], arguments->of_input[input]) != 0) {
        argument++;
    }
    return STATE_VARIABLE + 1 + argument;
}

/* Whether a numeric input is only ever 0 or 1. */
static bool is_binary(const gt_model *model, gt_input input) {
    const bool is_previous_action =
        input.kind == GT_INPUT_VALUE && input.column == GT_ACTION_COLUMN;
    return input.kind == GT_INPUT_MISSING || (is_previous_action && !model->spaces.continuous);
}

/* Returns which child, 0 or 1, the emitted condition leads to. Where the condition can be turned
 * round, that is the smaller child, so that the larger one reads as an `elif`. */
static int emit_condition(rules_emitter *emitter, int index) {
    const gt_machine *machine = emitter->machine;
    const gt_machine_node *gate = &machine->nodes[index];
    gt_rules_builder *builder = &emitter->builder;
    if (gate->feature == GT_STATE_FEATURE) {
        gt_builder_threshold(builder, STATE_VARIABLE, GT_EQUAL, gate->bin);
        return 0;
    }
    const int input_index = gate->feature - GT_FIRST_INPUT_FEATURE;
    const gt_input input = emitter->like->schema->inputs[input_index];
    const int variable = variable_of_input(&emitter->arguments, input_index);
    if (input.level != GT_NUMERIC) {
        gt_builder_threshold(builder, variable, GT_EQUAL, input.level);
        return 1;
    }
    const bool is_above_first =
        count_leaves(machine, gate->children[1]) <= count_leaves(machine, gate->children[0]);
    if (is_binary(emitter->like, input)) {
        gt_builder_threshold(builder, variable, GT_EQUAL, is_above_first ? 1 : 0);
    } else {
        gt_builder_threshold(builder, variable, is_above_first ? GT_ABOVE : GT_AT_MOST,
                             emitter->thresholds[index]);
    }
    return is_above_first ? 1 : 0;
}

static void emit_subtree(rules_emitter *emitter, int index) {
    const gt_machine_node *node = &emitter->machine->nodes[index];
    if (!node->is_gate) {
        emit_leaf(emitter, index);
        return;
    }
    const int first = emit_condition(emitter, index);
    const int statement = gt_builder_if(&emitter->builder);
    emit_subtree(emitter, node->children[first]);
    gt_builder_else(&emitter->builder, statement);
    emit_subtree(emitter, node->children[1 - first]);
    gt_builder_end_if(&emitter->builder, statement);
}

/* Declares the state, and the inputs that some gate tests. */
static gt_status emit_arguments(rules_emitter *emitter, gt_arena *arena, gt_error *error) {
    bool is_tested[GT_FIRST_INPUT_FEATURE + GT_MAX_OBSERVATIONS] = {false};
    for (int index = 0; index < emitter->machine->count; index++) {
        const gt_machine_node *node = &emitter->machine->nodes[index];
        if (node->is_gate) {
            is_tested[node->feature] = true;
        }
    }
    GT_TRY(gt_arguments_list(&emitter->arguments, emitter->like->schema,
                             &is_tested[GT_FIRST_INPUT_FEATURE], arena, error));
    gt_builder_argument(&emitter->builder, "state");
    for (int i = 0; i < emitter->arguments.schema.input_count; i++) {
        gt_builder_argument(&emitter->builder, emitter->arguments.names[i]);
    }
    return GT_OK;
}

static gt_status emit_model(rules_emitter *emitter, gt_arena *arena, gt_model **model,
                            gt_error *error) {
    GT_TRY(emit_arguments(emitter, arena, error));
    emit_subtree(emitter, 0);
    gt_rules *rules = NULL;
    GT_TRY(gt_builder_finish(&emitter->builder, &rules, error));

    gt_schema *schema = &emitter->arguments.schema;
    const char **names = GT_NEW(arena, const char *, schema->input_count);
    GT_TRY(gt_arena_check(arena, error));
    for (int i = 0; i < schema->input_count; i++) {
        names[i] = gt_input_name(schema, NULL, schema->inputs[i], NULL, arena);
    }
    GT_TRY(gt_arena_check(arena, error));
    gt_model narrowed = {.spaces = emitter->like->spaces, .schema = schema};
    narrowed.spaces.observation_count = schema->input_count;
    narrowed.spaces.observation_names = names;
    return gt_rules_to_model(rules, &narrowed, model, error);
}

gt_status gt_machine_to_model(const gt_machine *machine, const double *thresholds,
                              const double *values, const gt_model *like, gt_model **model,
                              gt_error *error) {
    gt_arena arena = {0};
    rules_emitter emitter = {.machine = machine,
                             .thresholds = thresholds,
                             .values = values,
                             .like = like,
                             .builder = gt_builder_start(&arena)};
    const gt_status status = emit_model(&emitter, &arena, model, error);
    gt_arena_free(&arena);
    return status;
}
