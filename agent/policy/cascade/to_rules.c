#include "policy/cascade/to_rules.h"

#include "base/floats.h"
#include "base/source.h"
#include "policy/cascade/cascade.h"
#include "rules/builder.h"

#include <string.h>

/* Nine digits carry a float through text unchanged. */
enum { WEIGHT_DIGITS = 9, BOUND_DIGITS = 6 };

typedef struct {
    const gt_model *model;
    gt_rules_builder builder;
    const gt_stage *stage; /* the tree that is being written */
    int first_input;       /* the first variable that it reads */
    int first_feature;     /* and the first that it assigns */
    double *next_scale;    /* where the next gate's scale goes; may be NULL */
} rules_emitter;

/* One row of a tree's parameters, over unnormalised variables. */
typedef struct {
    double constant;
    double weights[GT_MAX_OBSERVATIONS];
} linear_row;

static linear_row unnormalize(const rules_emitter *emitter, const float *row, bool has_bias) {
    const gt_model *model = emitter->model;
    const float *weights = has_bias ? row + 1 : row;
    linear_row result = {.constant = has_bias ? row[0] : 0};
    for (int i = 0; i < emitter->stage->tree.inputs; i++) {
        result.weights[i] = weights[i];
        /* Only observations are normalised. Features are not. */
        if (emitter->first_input == 0) {
            result.weights[i] /= model->scale[i];
            result.constant -= result.weights[i] * model->mean[i];
        }
    }
    return result;
}

static gt_sum emit_sum(rules_emitter *emitter, const double *weights, double divisor,
                       double constant) {
    for (int i = 0; i < emitter->stage->tree.inputs; i++) {
        if (weights[i] != 0) {
            gt_builder_term(&emitter->builder, emitter->first_input + i,
                            gt_round_to_digits(weights[i] / divisor, WEIGHT_DIGITS));
        }
    }
    return gt_builder_constant(&emitter->builder, gt_round_to_digits(constant, WEIGHT_DIGITS));
}

static void emit_condition(rules_emitter *emitter, int gate) {
    const gt_tree *tree = &emitter->stage->tree;
    const float *parameters = &tree->gates[gate * (1 + tree->inputs)];
    const linear_row row = unnormalize(emitter, parameters, true);
    int heaviest = 0;
    for (int i = 0; i < tree->inputs; i++) {
        if (fabsf(parameters[1 + i]) > fabsf(parameters[1 + heaviest])) {
            heaviest = i;
        }
    }
    const double divisor = row.weights[heaviest] != 0 ? row.weights[heaviest] : 1;
    if (emitter->next_scale) {
        *emitter->next_scale++ = fabs(divisor) * tree->temperature;
    }
    const gt_sum left = emit_sum(emitter, row.weights, divisor, 0);
    const gt_sum right = gt_builder_constant(
        &emitter->builder, gt_round_to_digits(-row.constant / divisor, WEIGHT_DIGITS));
    gt_builder_condition(&emitter->builder, left, divisor > 0 ? GT_ABOVE : GT_BELOW, right);
}

/* The task's bounds are floats, which print with many digits as doubles. A shorter number will do
 * if it is no wider. `inwards` is 1 for a lower bound and -1 for an upper one. */
static double printed_bound(float bound, double inwards) {
    if (fabsf(bound) >= FLT_MAX) {
        return -inwards * INFINITY;
    }
    const double shortened = gt_round_to_digits(bound, BOUND_DIGITS);
    if (inwards * (shortened - bound) >= 0 || (float)shortened == bound) {
        return shortened;
    }
    return bound;
}

gt_expression gt_clipped_to_action(const gt_spaces *spaces, int dimension, gt_sum sum) {
    return (gt_expression){.sum = sum,
                           .low = printed_bound(spaces->low[dimension], 1),
                           .high = printed_bound(spaces->high[dimension], -1)};
}

static void emit_continuous_action(rules_emitter *emitter, int leaf) {
    const gt_model *model = emitter->model;
    const gt_affine map = gt_stage_map(emitter->stage, leaf);
    for (int k = 0; k < map.outputs; k++) {
        const float centre = model->mean[model->policy->inputs + k];
        const float scale = model->scale[model->policy->inputs + k];
        const linear_row row = unnormalize(emitter, &map.weights[k * (1 + map.inputs)], true);
        const gt_sum sum =
            emit_sum(emitter, row.weights, 1.0 / scale, centre + scale * row.constant);
        gt_builder_expression(&emitter->builder, gt_clipped_to_action(&model->spaces, k, sum));
    }
    gt_builder_return_values(&emitter->builder, GT_RETURNS_EXPRESSIONS, GT_NONE);
}

static void emit_discrete_action(rules_emitter *emitter, int leaf) {
    double probabilities[GT_MAX_ACTIONS];
    gt_stage_distribution(emitter->stage, leaf, probabilities);
    gt_builder_return_best(&emitter->builder, probabilities, emitter->model->spaces.action_start,
                           emitter->stage->outputs);
}

static void emit_features(rules_emitter *emitter, int leaf) {
    const gt_affine map = gt_stage_map(emitter->stage, leaf);
    const int row_width = map.biased ? 1 + map.inputs : map.inputs;
    for (int k = 0; k < map.outputs; k++) {
        const linear_row row = unnormalize(emitter, &map.weights[k * row_width], map.biased);
        gt_builder_assign(&emitter->builder, emitter->first_feature + k,
                          emit_sum(emitter, row.weights, 1, row.constant));
    }
}

static void emit_leaf(rules_emitter *emitter, int leaf) {
    if (emitter->stage != gt_cascade_decision(gt_as_cascade(emitter->model->policy))) {
        emit_features(emitter, leaf);
    } else if (emitter->stage->mapped) {
        emit_continuous_action(emitter, leaf);
    } else {
        emit_discrete_action(emitter, leaf);
    }
}

static void emit_node(rules_emitter *emitter, int node) {
    const gt_topology *topology = &emitter->stage->tree.topology;
    if (node >= topology->gates) {
        emit_leaf(emitter, node - topology->gates);
        return;
    }
    emit_condition(emitter, node);
    const int statement = gt_builder_if(&emitter->builder);
    emit_node(emitter, topology->children[node].first);
    gt_builder_else(&emitter->builder, statement);
    emit_node(emitter, topology->children[node].second);
    gt_builder_end_if(&emitter->builder, statement);
}

static int count_variables(const gt_cascade *cascade) {
    int count = cascade->policy.inputs;
    for (int index = 0; index + 1 < cascade->stage_count; index++) {
        count += cascade->stages[index].outputs;
    }
    return count;
}

const char *const *gt_cascade_variables(const gt_model *model, gt_arena *arena) {
    const gt_spaces wide = gt_definitions_widen_spaces(&model->definitions, &model->spaces, arena);
    if (arena->failed) {
        return NULL;
    }
    const int inputs = wide.observation_count;
    const int count = count_variables(gt_as_cascade(model->policy));
    const char *names[GT_MAX_VARIABLES];
    memcpy(names, wide.observation_names, (size_t)inputs * sizeof *names);
    for (int variable = inputs; variable < count; variable++) {
        names[variable] = gt_arena_format(arena, "f%d", variable - inputs + 1);
    }
    if (arena->failed) {
        return NULL;
    }
    return gt_identifiers(names, count, false, arena);
}

gt_status gt_cascade_to_rules(const gt_model *model, gt_arena *arena, gt_rules **rules,
                              gt_error *error) {
    return gt_cascade_to_scaled_rules(model, arena, rules, NULL, error);
}

gt_status gt_cascade_to_scaled_rules(const gt_model *model, gt_arena *arena, gt_rules **rules,
                                     double *scales, gt_error *error) {
    const gt_cascade *cascade = gt_as_cascade(model->policy);
    const int inputs = gt_model_input_count(model);
    const char *const *names = gt_cascade_variables(model, arena);
    GT_TRY(gt_arena_check(arena, error));

    rules_emitter emitter = {
        .model = model, .builder = gt_builder_start(arena), .first_feature = inputs};
    emitter.next_scale = scales;
    if (model->spaces.has_action_masks) {
        gt_builder_use_masks(&emitter.builder, model->spaces.action_start,
                             model->spaces.action_count);
    }
    for (int variable = 0; variable < inputs; variable++) {
        gt_builder_argument(&emitter.builder, names[variable]);
    }
    for (int variable = inputs; variable < count_variables(cascade); variable++) {
        gt_builder_feature(&emitter.builder, names[variable]);
    }
    for (int index = 0; index < cascade->stage_count; index++) {
        emitter.stage = &cascade->stages[index];
        if (index > 0 && !emitter.stage->beside) {
            emitter.first_input = emitter.first_feature - emitter.stage->tree.inputs;
        }
        emit_node(&emitter, 0);
        emitter.first_feature += emitter.stage->outputs;
    }
    GT_TRY(gt_builder_finish(&emitter.builder, rules, error));
    if (model->definitions.count > 0) {
        *rules = gt_definitions_narrow_rules(&model->definitions, *rules, arena);
    }
    return gt_arena_check(arena, error);
}
