/* Writing a cascade's hard reading as rules. */
#include "base/source.h"
#include "policy/cascade/cascade.h"
#include "rules/rules.h"

#include "base/floats.h"

#include <string.h>

typedef struct {
    const gt_model *model;
    const gt_stage *stage;
    const char *const *names;
    int reads, writes; /* the stage's first variable of each kind */
    gt_text text;
    double *sizes; /* the next gate's; may be NULL */
} scribe;

/* The row in the task's units: weights into `weights`, and the constant returned. */
static double unnormalize(const scribe *state, const float *row, bool biased, double *weights) {
    const bool raw = state->reads == 0;
    double constant = biased ? row[0] : 0;
    for (int i = 0; i < state->stage->tree.inputs; i++) {
        weights[i] = row[biased + i] / (raw ? (double)state->model->scale[i] : 1);
        constant -= raw ? weights[i] * state->model->mean[i] : 0;
    }
    return constant;
}

/* Ends with a plus, for the constant to follow. */
static void write_terms(scribe *state, const double *weights, double divisor) {
    for (int i = 0; i < state->stage->tree.inputs; i++) {
        if (weights[i] != 0) {
            gt_text_add(&state->text, "%.9g * %s + ", weights[i] / divisor,
                        state->names[state->reads + i]);
        }
    }
}

/* The heaviest input gets a coefficient of 1. */
static void write_gate(scribe *state, int gate) {
    const int inputs = state->stage->tree.inputs;
    const float *row = &state->stage->tree.gates[gate * (1 + inputs)];
    double weights[GT_MAX_OBSERVATIONS] = {0};
    double constant = unnormalize(state, row, true, weights);
    int heaviest = 0;
    for (int i = 0; i < inputs; i++) {
        heaviest = fabsf(row[1 + i]) > fabsf(row[1 + heaviest]) ? i : heaviest;
    }
    double divisor = weights[heaviest] != 0 ? weights[heaviest] : 1;
    if (state->sizes) {
        *state->sizes++ = fabs(divisor) * state->stage->tree.temperature;
    }
    write_terms(state, weights, divisor);
    gt_text_add(&state->text, "0 %s %.9g", divisor > 0 ? ">" : "<", -constant / divisor);
}

/* The task's bounds are floats, and the text has the shortest numbers that are no wider. */
static void write_bound(scribe *state, float bound, float inwards) {
    const double shortened = gt_to_digits(bound, 6);
    gt_text_add(&state->text, ", %.17g)",
                inwards * (shortened - bound) >= 0 || (float)shortened == bound ? shortened
                                                                                : bound);
}

static void write_laws(scribe *state, int leaf, int indent) {
    const gt_model *model = state->model;
    const gt_affine map = gt_stage_map(state->stage, leaf);
    gt_text_add(&state->text, "%*sreturn (", indent, "");
    for (int k = 0, at = model->policy->inputs; k < map.outputs; k++, at++) {
        const float bounds[] = {model->spaces.low[k], model->spaces.high[k]};
        double weights[GT_MAX_OBSERVATIONS] = {0};
        const double constant =
            unnormalize(state, &map.weights[k * (1 + map.inputs)], true, weights);
        gt_text_add(&state->text, "%s%s", bounds[1] < FLT_MAX ? "min(" : "",
                    bounds[0] > -FLT_MAX ? "max(" : "");
        write_terms(state, weights, 1.0 / model->scale[at]);
        gt_text_add(&state->text, "%.9g", model->mean[at] + model->scale[at] * constant);
        for (int side = 0; side < 2; side++) {
            if (fabsf(bounds[side]) < FLT_MAX) {
                write_bound(state, bounds[side], side ? -1 : 1);
            }
        }
        gt_text_add(&state->text, ", ");
    }
    gt_text_add(&state->text, ")\n");
}

static void write_leaf(scribe *state, int leaf, int indent) {
    const gt_stage *stage = state->stage;
    if (stage->mapped && stage == gt_cascade_decision((const gt_cascade *)state->model->policy)) {
        write_laws(state, leaf, indent);
        return;
    }
    if (!stage->mapped) {
        double probabilities[GT_MAX_ACTIONS];
        gt_stage_distribution(stage, leaf, probabilities);
        gt_text_add(&state->text, "%*sreturn %d\n", indent, "",
                    state->model->spaces.action_start + gt_argmax(probabilities, stage->outputs));
        return;
    }
    gt_affine map = gt_stage_map(stage, leaf);
    for (int k = 0; k < map.outputs; k++) {
        double weights[GT_MAX_OBSERVATIONS] = {0};
        double constant =
            unnormalize(state, &map.weights[k * (map.biased + map.inputs)], map.biased, weights);
        gt_text_add(&state->text, "%*s%s = ", indent, "", state->names[state->writes + k]);
        write_terms(state, weights, 1);
        gt_text_add(&state->text, "%.9g\n", constant);
    }
}

/* A second child that is a gate goes on as `elif`, so a long chain does not nest. */
static void write_node(scribe *state, int node, int indent) {
    const gt_topology *shape = &state->stage->tree.topology;
    const bool is_gate = node < shape->gates;
    for (const char *word = "if"; node < shape->gates; word = "elif") {
        gt_text_add(&state->text, "%*s%s ", indent, "", word);
        write_gate(state, node);
        gt_text_add(&state->text, ":\n");
        write_node(state, shape->children[node].first, indent + 1);
        node = shape->children[node].second;
    }
    if (is_gate) {
        gt_text_add(&state->text, "%*selse:\n", indent, "");
    }
    write_leaf(state, node - shape->gates, indent + is_gate);
}

const char *const *gt_cascade_variables(const gt_model *model, gt_arena *arena) {
    const gt_cascade *cascade = (const gt_cascade *)model->policy;
    const int inputs = model->spaces.observation_count;
    const char *names[GT_MAX_VARIABLES];
    memcpy(names, model->spaces.observation_names, (size_t)inputs * sizeof *names);
    int count = inputs;
    for (int index = 0; index + 1 < cascade->stage_count; index++) {
        for (int k = 0; k < cascade->stages[index].outputs; k++, count++) {
            names[count] = gt_arena_format(arena, "f%d", count - inputs + 1);
        }
    }
    return arena->failed ? NULL : gt_identifiers(names, count, false, arena);
}

gt_status gt_rules_transcribe(const gt_model *model, gt_arena *arena, gt_rules **rules,
                              gt_error *error) {
    return gt_rules_transcribe_sized(model, arena, rules, NULL, error);
}

gt_status gt_rules_transcribe_sized(const gt_model *model, gt_arena *arena, gt_rules **rules,
                                    double *sizes, gt_error *error) {
    const gt_cascade *cascade = (const gt_cascade *)model->policy;
    const int inputs = model->spaces.observation_count;
    scribe state = {.model = model, .names = gt_cascade_variables(model, arena), .writes = inputs};
    state.sizes = sizes;
    GT_TRY(gt_arena_check(arena, error));
    gt_print_def(&state.text, state.names, inputs);
    for (int index = 0; index < cascade->stage_count; index++) {
        state.stage = &cascade->stages[index];
        if (index > 0 && !state.stage->beside) {
            state.reads = state.writes - state.stage->tree.inputs;
        }
        write_node(&state, 0, 1);
        state.writes += state.stage->outputs;
    }
    gt_status status = gt_text_check(&state.text, error);
    status = status == GT_OK
                 ? gt_rules_parse(state.text.data, "the tree as rules", arena, rules, error)
                 : status;
    gt_text_free(&state.text);
    return status;
}
