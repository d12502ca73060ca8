#include "clinical/visit_tree/visit_gates.h"

#include "policy/recurrent/recurrent.h"

gt_status gt_visit_gates_prepare(const gt_model *model, gt_arena *arena, gt_axis_tree *visit_tree,
                                 gt_error *error) {
    const gt_recurrent *tree = gt_as_recurrent(model->policy);
    const gt_topology *topology = &tree->trees[GT_ACTION_TREE].topology;
    *visit_tree = (gt_axis_tree){
        .topology = *topology,
        .gates = GT_NEW(arena, gt_axis_gate, topology->gates),
        .outputs = tree->layout.outputs,
        .values = GT_NEW(arena, double, topology->leaves * tree->layout.outputs),
    };
    GT_TRY(gt_arena_check(arena, error));
    for (int leaf = 0; leaf < topology->leaves; leaf++) {
        double *values = gt_axis_tree_values(visit_tree, topology->gates + leaf);
        gt_leaf_values(&tree->tables[GT_LEAF_ACTIONS], leaf, values);
        if (model->spaces.continuous) {
            values[0] = gt_model_unscale_action(model, 0, values[0]);
        }
    }
    return GT_OK;
}

/* In the two functions that reduce a gate, `reduced` starts with the history's term for a bias. */

/* A soft AND is as true as its weakest term, which is the history's or one input's.
 * weights, offsets, x: [inputs] */
static void reduce_and_gate(const float *weights, const float *offsets, const double *x, int inputs,
                            gt_axis_gate *reduced) {
    double min_margin = reduced->bias;
    int kept = -1;
    for (int i = 0; i < inputs; i++) {
        const double margin = offsets[i] + weights[i] * x[i];
        if (margin < min_margin) {
            min_margin = margin;
            kept = i;
        }
    }
    if (kept >= 0) {
        *reduced = (gt_axis_gate){.input = kept, .bias = offsets[kept], .weight = weights[kept]};
    }
}

static bool is_history(gt_input input) {
    return input.column == GT_ACTION_COLUMN || input.kind == GT_INPUT_SUM ||
           (gt_is_trend(input.kind) && gt_needs_fill(input.kind));
}

/* The input with the largest weight that is not history, or -1. */
static int heaviest_observation(const gt_schema *schema, const float *weights) {
    int heaviest = -1;
    for (int i = 0; i < schema->input_count; i++) {
        if (is_history(schema->inputs[i])) {
            continue;
        }
        if (heaviest < 0 || fabsf(weights[i]) > fabsf(weights[heaviest])) {
            heaviest = i;
        }
    }
    return heaviest;
}

/* The first `expected_count` inputs count as they were expected. Any other observation counts as
 * its mean, which is 0 once normalised. weights: [inputs] */
static void reduce_oblique_gate(const gt_actor *actor, const float *weights, int expected_count,
                                gt_axis_gate *reduced) {
    const gt_schema *schema = actor->model->schema;
    const double *expected = actor->x - actor->model->policy->memory;
    const int kept = heaviest_observation(schema, weights);
    for (int i = 0; i < schema->input_count; i++) {
        if (i == kept) {
            reduced->input = i;
            reduced->weight = weights[i];
        } else if (i < expected_count) {
            reduced->bias += weights[i] * (float)expected[i];
        } else if (is_history(schema->inputs[i])) {
            reduced->bias += weights[i] * (float)actor->x[i];
        }
    }
}

void gt_visit_gates_set(const gt_actor *actor, int thresholds, gt_axis_tree *visit_tree) {
    const gt_recurrent *tree = gt_as_recurrent(actor->model->policy);
    const gt_tree *action_tree = &tree->trees[GT_ACTION_TREE];
    const int inputs = tree->layout.inputs;
    const int units = tree->layout.units;
    const int expected_count = thresholds == GT_THRESHOLDS_EXPECTED ? tree->layout.expected : 0;
    const double *history = actor->x - units;
    for (int gate = 0; gate < action_tree->topology.gates; gate++) {
        /* A gate's row is its bias, the history's weights, then the inputs' weights. */
        const float *row = &action_tree->gates[gate * (1 + units + inputs)];
        const float *weights = &row[1 + units];
        gt_axis_gate *reduced = &visit_tree->gates[gate];
        *reduced = (gt_axis_gate){.bias = (float)gt_dot(row[0], &row[1], history, units)};
        if (tree->layout.conjunctive) {
            const float *offsets = &tree->offsets[GT_ACTION_TREE][gate * inputs];
            reduce_and_gate(weights, offsets, actor->x, inputs, reduced);
        } else {
            reduce_oblique_gate(actor, weights, expected_count, reduced);
        }
    }
}
