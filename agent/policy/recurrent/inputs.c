/* A recurrent tree whose inputs move, or get more. */
#include "policy/recurrent/class.h"

#include <string.h>

/* The sigmoid of this is 1 as a float, so a new input leaves a soft AND as it was. */
static const float OPEN_OFFSET = 30;

static gt_affine gates_of(const gt_recurrent *recurrent, int index) {
    const gt_tree *tree = &recurrent->trees[index];
    return (gt_affine){
        .inputs = tree->inputs,
        .outputs = tree->topology.gates,
        .biased = true,
        .weights = tree->gates,
    };
}

/* It has no rows unless the gates are soft ANDs. */
static gt_affine offsets_of(const gt_recurrent *recurrent, int index) {
    return (gt_affine){
        .inputs = recurrent->layout.inputs,
        .outputs = recurrent->layout.conjunctive ? recurrent->trees[index].topology.gates : 0,
        .weights = recurrent->offsets[index],
    };
}

void gt_recurrent_reorder(gt_policy *policy, const int *order) {
    const gt_recurrent *recurrent = (const gt_recurrent *)policy;
    /* An input that loses its weights keeps its offsets. */
    int offset_order[GT_MAX_OBSERVATIONS];
    for (int i = 0; i < policy->inputs; i++) {
        offset_order[i] = order[i] < 0 ? i : order[i];
    }
    for (int index = 0; index < recurrent->layout.tree_count; index++) {
        gt_affine_reorder_last(gates_of(recurrent, index), policy->inputs, order);
        gt_affine_reorder(offsets_of(recurrent, index), offset_order);
    }
    if (recurrent->map_start + recurrent->map.inputs > recurrent->layout.units) {
        gt_affine_reorder_last(recurrent->map, policy->inputs, order);
    }
}

gt_status gt_recurrent_add_inputs(const gt_policy *policy, int inputs, gt_arena *arena,
                                  gt_policy **wider, gt_error *error) {
    const gt_recurrent *original = (const gt_recurrent *)policy;
    gt_recurrent_layout layout = original->layout;
    layout.inputs = inputs;
    gt_recurrent *copy = NULL;
    GT_TRY(gt_recurrent_create(&layout, arena, &copy, error));
    for (int index = 0; index < layout.tree_count; index++) {
        const gt_affine offsets = offsets_of(copy, index);
        for (int i = 0; i < gt_affine_size(offsets); i++) {
            offsets.weights[i] = OPEN_OFFSET;
        }
        gt_affine_copy_rows(offsets, offsets_of(original, index));
        gt_affine_copy_rows(gates_of(copy, index), gates_of(original, index));
    }
    for (int i = 0; i < GT_LEAF_TABLES; i++) {
        const gt_leaf_table *table = &original->tables[i];
        const int size = original->trees[table->tree].topology.leaves * table->width;
        memcpy(copy->tables[i].raw, table->raw, (size_t)size * sizeof(float));
    }
    gt_affine_copy_rows(copy->map, original->map);
    if (original->diagonal) {
        memcpy(copy->diagonal, original->diagonal, (size_t)original->map.outputs * sizeof(float));
    }
    if (original->slopes) {
        memcpy(copy->slopes, original->slopes, (size_t)layout.expected * sizeof(float));
    }
    *wider = &copy->policy;
    return GT_OK;
}
