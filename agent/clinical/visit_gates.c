#include "clinical/visit_gates.h"

#include "policy/actor.h"
#include "tree/walk.h"

#include <string.h>

gt_status gt_visit_gates_prepare(const gt_model *model, gt_arena *arena, gt_recurrent **folded,
                                 gt_error *error) {
    const gt_recurrent *tree = (const gt_recurrent *)model->policy;
    if (model->policy->kind != &gt_recurrent_class) {
        return GT_REFUSE(error, "only a soft recurrent tree has a history to fold into its "
                                "thresholds; name the soft.json of a run of fit");
    }
    const gt_recurrent_layout layout = {tree->layout.inputs,
                                        tree->layout.outputs,
                                        .recurrence = GT_RECUR_TANH,
                                        .continuous = tree->layout.continuous,
                                        .tree_count = 1,
                                        .trees = {tree->layout.trees[0]}};
    GT_TRY(gt_recurrent_create(&layout, arena, folded, error));
    memcpy((*folded)->tables[GT_LEAF_ACTIONS].raw, tree->tables[GT_LEAF_ACTIONS].raw,
           (size_t)(tree->trees[0].topology.leaves * layout.outputs) * sizeof(float));
    return GT_OK;
}

static bool is_history(gt_input input) {
    return input.column == GT_ACTION_COLUMN || input.kind == GT_INPUT_SUM;
}

/* weights, offsets, x: [inputs]   row: [1 + inputs], whose constant is the history's term */
static void fold_and(const float *weights, const float *offsets, const double *x, int inputs,
                     float *row) {
    double weakest = row[0];
    int kept = -1;
    for (int i = 0; i < inputs; i++) {
        if (offsets[i] + weights[i] * x[i] < weakest) {
            weakest = offsets[i] + weights[i] * x[i];
            kept = i;
        }
    }
    if (kept >= 0) {
        row[0] = offsets[kept];
        row[1 + kept] = weights[kept];
    }
}

void gt_visit_gates_set(const gt_actor *reader, int thresholds, gt_recurrent *folded) {
    const gt_recurrent *tree = (const gt_recurrent *)reader->model->policy;
    const gt_input *kinds = reader->model->schema->inputs;
    const int inputs = tree->layout.inputs;
    const int units = tree->layout.units;
    const double *expected = reader->x - tree->policy.memory;
    for (int gate = 0; gate < tree->trees[0].topology.gates; gate++) {
        const float *from = &tree->trees[0].gates[gate * (1 + units + inputs)];
        const float *weights = &from[1 + units];
        float *row = &folded->trees[0].gates[gate * (1 + inputs)];
        memset(row, 0, (size_t)(1 + inputs) * sizeof *row);
        row[0] = (float)gt_dot(from[0], from + 1, reader->x - units, units);
        if (tree->layout.conjunctive) {
            fold_and(weights, &tree->offsets[0][gate * inputs], reader->x, inputs, row);
            continue;
        }
        int kept = -1;
        for (int i = 0; i < inputs; i++) {
            kept = !is_history(kinds[i]) && (kept < 0 || fabsf(weights[i]) > fabsf(weights[kept]))
                       ? i
                       : kept;
        }
        for (int i = 0; i < inputs; i++) {
            const bool foreseen = thresholds == GT_THRESHOLDS_EXPECTED && i < tree->layout.expected;
            if (i == kept) {
                row[1 + i] = weights[i];
            } else if (is_history(kinds[i]) || foreseen) {
                row[0] += weights[i] * (float)(foreseen ? expected : reader->x)[i];
            }
        }
    }
}
