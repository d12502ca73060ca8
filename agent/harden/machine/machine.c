#include "harden/machine/machine.h"

#include "base/floats.h"
#include "data/arguments.h"
#include "policy/rules_file.h"
#include "rules/parse.h"
#include "rules/rules.h"

enum { MOST_PLACES = 4 };

typedef struct {
    const gt_machine *machine;
    const double *thresholds, *values;
    const gt_model *like;
    gt_arena arena;
    gt_text text;
    gt_arguments arguments;
} scribe;

/* Two digits at least, and the greatest takes up the rest. */
static void write_probabilities(gt_text *text, const double *exact, int count) {
    const int greatest = gt_argmax(exact, count);
    const double unit = pow(10, MOST_PLACES);
    double rounded[GT_MAX_ACTIONS];
    rounded[greatest] = unit;
    for (int k = 0; k < count; k++) {
        if (k != greatest) {
            rounded[k] = fmax(1, round(gt_to_digits(exact[k], 2) * unit));
            rounded[greatest] -= rounded[k];
        }
    }
    for (int k = 0; k < count; k++) {
        gt_text_add(text, "%s", k ? ", " : "");
        gt_text_add_number(text, rounded[k] / unit);
    }
}

static int size_of(const gt_machine *machine, int node) {
    const gt_machine_node *own = &machine->nodes[node];
    return own->is_gate ? size_of(machine, own->children[0]) + size_of(machine, own->children[1])
                        : 1;
}

/* Returns the child that the written test leads to. The smaller comes first, to read as elif. */
static int write_test(scribe *state, int node) {
    const gt_machine_node *own = &state->machine->nodes[node];
    const int smaller =
        size_of(state->machine, own->children[1]) <= size_of(state->machine, own->children[0]);
    if (own->feature == 0) {
        gt_text_add(&state->text, "state == %d", own->bin);
        return 0;
    }
    const gt_input input = state->like->schema->inputs[own->feature - 1];
    const char *name = state->arguments.of_input[own->feature - 1];
    const bool is_previous = input.kind == GT_INPUT_VALUE && input.column == GT_ACTION_COLUMN;
    if (input.level != GT_NUMERIC) {
        gt_text_add(&state->text, "%s == %d", name, input.level);
        return 1;
    }
    if (input.kind == GT_INPUT_MISSING || (is_previous && !state->like->spaces.continuous)) {
        gt_text_add(&state->text, "%s == %d", name, smaller);
        return smaller;
    }
    gt_text_add(&state->text, "%s %s ", name, smaller ? ">" : "<=");
    gt_text_add_number(&state->text, state->thresholds[node]);
    return smaller;
}

static void write_node(scribe *state, int node, int indent) {
    const gt_machine_node *nodes = state->machine->nodes;
    const gt_spaces *spaces = &state->like->spaces;
    gt_text *text = &state->text;
    for (const char *word = "if"; nodes[node].is_gate; word = "elif") {
        gt_text_add(text, "%*s%s ", indent, "", word);
        const int first = write_test(state, node);
        gt_text_add(text, ":\n");
        write_node(state, nodes[node].children[first], indent + 1);
        node = nodes[node].children[!first];
        if (!nodes[node].is_gate) {
            gt_text_add(text, "%*selse:\n", indent++, "");
        }
    }
    gt_text_add(text, "%*sreturn (", indent, "");
    if (spaces->continuous) {
        gt_text_add_number(text, gt_to_digits(state->values[node], 4));
    } else {
        write_probabilities(text, &state->values[node * spaces->action_count],
                            spaces->action_count);
    }
    gt_text_add(text, ",), %d\n", nodes[node].next);
}

static gt_status build(scribe *state, gt_model **model, gt_error *error) {
    gt_arena *arena = &state->arena;
    gt_schema *schema = &state->arguments.schema;
    bool used[1 + GT_MAX_OBSERVATIONS] = {false};
    for (int node = 0; node < state->machine->count; node++) {
        used[state->machine->nodes[node].feature] |= state->machine->nodes[node].is_gate;
    }
    const char **names = GT_NEW(arena, const char *, state->like->schema->input_count);
    GT_TRY(gt_arguments_list(&state->arguments, state->like->schema, used + 1, arena, error));
    gt_text_add(&state->text, "def policy(state");
    for (int i = 0; i < schema->input_count; i++) {
        names[i] = gt_input_name(schema, NULL, schema->inputs[i], NULL, arena);
        gt_text_add(&state->text, ", %s", state->arguments.names[i]);
    }
    gt_text_add(&state->text, "):\n");
    write_node(state, 0, 1);
    GT_TRY(gt_text_check(&state->text, error));
    gt_rules *rules = NULL;
    GT_TRY(gt_rules_parse(state->text.data, "the machine as rules", arena, &rules, error));
    gt_model like = {.spaces = state->like->spaces, .schema = schema};
    like.spaces.observation_count = schema->input_count;
    like.spaces.observation_names = names;
    return gt_rules_to_model(rules, &like, model, error);
}

gt_status gt_machine_to_model(const gt_machine *machine, const double *thresholds,
                              const double *values, const gt_model *like, gt_model **model,
                              gt_error *error) {
    scribe state = {machine, thresholds, values, like};
    const gt_status status = build(&state, model, error);
    gt_text_free(&state.text);
    gt_arena_free(&state.arena);
    return status;
}
