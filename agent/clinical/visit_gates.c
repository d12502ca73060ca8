#include "clinical/visit_gates.h"

#include "tree/walk.h"

#include <string.h>

gt_status gt_visit_gates_prepare(const gt_model *model, gt_arena *arena, gt_recurrent **visit_tree,
                                 gt_error *error) {
    const gt_recurrent *tree = gt_as_recurrent(model->policy);
    if (!tree) {
        return GT_REFUSE(error, "only a soft recurrent tree has a history to fold into its "
                                "thresholds; name the soft.json of a run of fit");
    }
    const gt_recurrent_layout layout = {
        .inputs = tree->layout.inputs,
        .outputs = tree->layout.outputs,
        .recurrence = GT_RECUR_TANH,
        .continuous = tree->layout.continuous,
        .tree_count = 1,
        .trees = {tree->layout.trees[GT_ACTION_TREE]},
    };
    GT_TRY(gt_recurrent_create(&layout, arena, visit_tree, error));
    const int leaves = tree->trees[GT_ACTION_TREE].topology.leaves;
    memcpy((*visit_tree)->tables[GT_LEAF_ACTIONS].raw, tree->tables[GT_LEAF_ACTIONS].raw,
           (size_t)(leaves * layout.outputs) * sizeof(float));
    return GT_OK;
}

/* In the two functions that reduce a gate, `reduced` is [1 + inputs]: a bias, which starts as the
 * history's term, then weights, which start as zeros. */

/* A soft AND is as true as its weakest term, which is the history's or one input's.
 * weights, offsets, x: [inputs] */
static void reduce_and_gate(const float *weights, const float *offsets, const double *x, int inputs,
                            float *reduced) {
    double min_margin = reduced[0];
    int kept = -1;
    for (int i = 0; i < inputs; i++) {
        const double margin = offsets[i] + weights[i] * x[i];
        if (margin < min_margin) {
            min_margin = margin;
            kept = i;
        }
    }
    if (kept >= 0) {
        reduced[0] = offsets[kept];
        reduced[1 + kept] = weights[kept];
    }
}

static bool is_history(gt_input input) {
    return input.column == GT_ACTION_COLUMN || input.kind == GT_INPUT_SUM;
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
                                float *reduced) {
    const gt_schema *schema = actor->model->schema;
    const double *expected = actor->x - actor->model->policy->memory;
    const int kept = heaviest_observation(schema, weights);
    for (int i = 0; i < schema->input_count; i++) {
        if (i == kept) {
            reduced[1 + i] = weights[i];
        } else if (i < expected_count) {
            reduced[0] += weights[i] * (float)expected[i];
        } else if (is_history(schema->inputs[i])) {
            reduced[0] += weights[i] * (float)actor->x[i];
        }
    }
}

void gt_visit_gates_set(const gt_actor *actor, int thresholds, gt_recurrent *visit_tree) {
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
        float *reduced = &visit_tree->trees[GT_ACTION_TREE].gates[gate * (1 + inputs)];
        memset(reduced, 0, (size_t)(1 + inputs) * sizeof *reduced);
        reduced[0] = (float)gt_dot(row[0], &row[1], history, units);
        if (tree->layout.conjunctive) {
            const float *offsets = &tree->offsets[GT_ACTION_TREE][gate * inputs];
            reduce_and_gate(weights, offsets, actor->x, inputs, reduced);
        } else {
            reduce_oblique_gate(actor, weights, expected_count, reduced);
        }
    }
}
