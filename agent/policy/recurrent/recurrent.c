#include "policy/recurrent/recurrent.h"

#include "base/floats.h"
#include "policy/recurrent/class.h"

/* A soft AND's sigmoids start with a logit above this, or their product would be near 0. */
static const float OPEN_LOGIT = 3;

/* Standard deviations of the initial parameters. A gate's is divided by the root of its size. */
static const float GATE_STD = 0.5F;
static const float DIAGONAL_STD = 0.5F;
static const float WIDE_TANH_STD = 0.1F; /* of a leaf table that is bounded by GT_TANH_REACH */

/* On a task, a unit's first weights on the inputs are this share of those that were drawn. */
static const float INPUT_SHARE = 0.5F;

/* What the next history depends on, besides the leaf. */
static bool has_diagonal(gt_recurrence recurrence) {
    return recurrence == GT_RECUR_DIAGONAL || recurrence == GT_RECUR_DIAGONAL_INPUT;
}

static bool map_reads_history(gt_recurrence recurrence) {
    return recurrence == GT_RECUR_MATRIX || recurrence == GT_RECUR_MATRIX_INPUT;
}

static bool map_reads_inputs(gt_recurrence recurrence) {
    return recurrence == GT_RECUR_INPUT || recurrence == GT_RECUR_DIAGONAL_INPUT ||
           recurrence == GT_RECUR_MATRIX_INPUT;
}

/* Sizes the history's table or its map. The other one stays empty. */
static void shape_history(gt_recurrent *recurrent) {
    const gt_recurrent_layout *layout = &recurrent->layout;
    const gt_recurrence recurrence = layout->recurrence;
    const int index = gt_history_tree(recurrent);
    gt_leaf_table *table = &recurrent->tables[GT_LEAF_HISTORY];
    *table = (gt_leaf_table){.tree = index, .bound = recurrence == GT_RECUR_SOFTMAX ? 0 : 1};
    recurrent->map = (gt_affine){.biased = true};
    if (recurrence == GT_RECUR_SOFTMAX || recurrence == GT_RECUR_TANH) {
        table->width = layout->units;
    } else {
        recurrent->map.outputs = recurrent->trees[index].topology.leaves * layout->units;
    }
    if (map_reads_history(recurrence)) {
        recurrent->map.inputs += layout->units;
    } else {
        recurrent->map_start = layout->units;
    }
    if (map_reads_inputs(recurrence)) {
        recurrent->map.inputs += layout->inputs;
    }
}

static void shape_leaves(gt_recurrent *recurrent) {
    const gt_recurrent_layout *layout = &recurrent->layout;
    recurrent->tables[GT_LEAF_ACTIONS] = (gt_leaf_table){
        .tree = GT_ACTION_TREE,
        .width = layout->outputs,
        .bound = layout->continuous ? (float)GT_TANH_REACH : 0,
    };
    recurrent->tables[GT_LEAF_EXPECTED] = (gt_leaf_table){
        .tree = GT_ACTION_TREE,
        .width = layout->expected,
        .bound = (float)GT_TANH_REACH,
    };
    shape_history(recurrent);
}

static gt_status build_router(gt_recurrent *recurrent, int index, gt_arena *arena,
                              gt_error *error) {
    const gt_topology *shape = &recurrent->trees[index].topology;
    const int row_width = 1 + shape->gates;
    const int size = row_width * shape->gates;
    float *identity = GT_NEW(arena, float, size);
    GT_TRY(gt_arena_check(arena, error));
    for (int gate = 0; gate < shape->gates; gate++) {
        identity[gate * row_width + 1 + gate] = 1;
    }
    recurrent->routers[index] =
        (gt_tree){.topology = *shape, .inputs = shape->gates, .temperature = 1, .gates = identity};
    return GT_OK;
}

static gt_status build_tree(gt_recurrent *recurrent, int index, gt_arena *arena, gt_error *error) {
    gt_recurrent_layout *layout = &recurrent->layout;
    if (layout->trees[index].gates > GT_MAX_RECURRENT_GATES) {
        return GT_REFUSE(error, "a recurrent tree may have %d gates; make it smaller",
                         GT_MAX_RECURRENT_GATES);
    }
    gt_tree *tree = &recurrent->trees[index];
    *tree = (gt_tree){.inputs = layout->units + layout->inputs, .temperature = 1};
    GT_TRY(gt_topology_init(&tree->topology, layout->trees[index].gates,
                            layout->trees[index].children, arena, error));
    /* The layout must not keep pointing into the caller's memory. */
    layout->trees[index].children = tree->topology.children;
    if (layout->conjunctive) {
        GT_TRY(build_router(recurrent, index, arena, error));
    }
    return GT_OK;
}

/* Takes the next `size` parameters after the `*used` ones. Without an array, it only counts. */
static float *take_parameters(float *parameters, int64_t *used, int64_t size) {
    float *first = parameters ? &parameters[*used] : NULL;
    *used += size;
    return first;
}

/* Points each part into `parameters`, which may be NULL, and returns how many there are. */
static int64_t place_parameters(gt_recurrent *recurrent, float *parameters) {
    const gt_recurrent_layout *layout = &recurrent->layout;
    const int offsets_per_gate = layout->conjunctive ? layout->inputs : 0;
    int64_t used = 0;
    for (int index = 0; index < layout->tree_count; index++) {
        gt_tree *tree = &recurrent->trees[index];
        const int64_t gates = tree->topology.gates;
        tree->gates = take_parameters(parameters, &used, gates * (1 + tree->inputs));
        recurrent->offsets[index] = take_parameters(parameters, &used, gates * offsets_per_gate);
    }
    for (int i = 0; i < GT_LEAF_TABLES; i++) {
        gt_leaf_table *table = &recurrent->tables[i];
        const int64_t leaves = recurrent->trees[table->tree].topology.leaves;
        table->raw = take_parameters(parameters, &used, leaves * table->width);
    }
    gt_affine *map = &recurrent->map;
    map->weights = take_parameters(parameters, &used, (int64_t)map->outputs * (1 + map->inputs));
    if (has_diagonal(layout->recurrence)) {
        recurrent->diagonal = take_parameters(parameters, &used, map->outputs);
    }
    if (layout->forecasts_change && layout->expected > 0) {
        recurrent->slopes = take_parameters(parameters, &used, layout->expected);
    }
    return used;
}

static void mark_weights(gt_recurrent *recurrent) {
    for (int index = 0; index < recurrent->layout.tree_count; index++) {
        const gt_tree *tree = &recurrent->trees[index];
        const gt_affine gates = {
            .inputs = tree->inputs,
            .outputs = tree->topology.gates,
            .biased = true,
            .weights = tree->gates,
        };
        gt_policy_mark_weights(&recurrent->policy, gates);
    }
    gt_policy_mark_weights(&recurrent->policy, recurrent->map);
}

gt_status gt_recurrent_create(const gt_recurrent_layout *layout, gt_arena *arena,
                              gt_recurrent **created, gt_error *error) {
    gt_recurrent *recurrent = GT_NEW(arena, gt_recurrent, 1);
    GT_TRY(gt_arena_check(arena, error));
    recurrent->policy = (gt_policy){
        .kind = &gt_recurrent_class,
        .inputs = layout->inputs,
        .outputs = layout->outputs,
        .memory = layout->expected + layout->units,
    };
    recurrent->layout = *layout;
    for (int index = 0; index < layout->tree_count; index++) {
        GT_TRY(build_tree(recurrent, index, arena, error));
    }
    shape_leaves(recurrent);
    const int64_t parameter_count = place_parameters(recurrent, NULL);
    GT_TRY(gt_policy_allocate(&recurrent->policy, parameter_count, arena, error));
    place_parameters(recurrent, recurrent->policy.parameters);
    mark_weights(recurrent);
    *created = recurrent;
    return GT_OK;
}

int gt_recurrent_count_conditions(const gt_policy *policy) {
    const gt_recurrent *recurrent = (const gt_recurrent *)policy;
    int gates = 0;
    for (int index = 0; index < recurrent->layout.tree_count; index++) {
        gates += recurrent->trees[index].topology.gates;
    }
    return gates;
}

int gt_recurrent_count_predicted_inputs(const gt_policy *policy) {
    const gt_recurrent *recurrent = (const gt_recurrent *)policy;
    return recurrent->layout.expected;
}

void gt_leaf_values(const gt_leaf_table *table, int leaf, double *values) {
    const float *raw = &table->raw[leaf * table->width];
    if (table->bound > 0) {
        for (int i = 0; i < table->width; i++) {
            values[i] = table->bound * tanh((double)raw[i]);
        }
    } else if (table->width > 0) {
        for (int i = 0; i < table->width; i++) {
            values[i] = raw[i];
        }
        gt_softmax(values, table->width);
    }
}

static gt_run_of_floats matrix_row(float *matrix, int row, int width) {
    return (gt_run_of_floats){.at = &matrix[row * width], .count = width};
}

/* A gate's bias and weights. */
static gt_run_of_floats gate_weights(const gt_recurrent *recurrent, int index, int gate) {
    const gt_tree *tree = &recurrent->trees[index];
    return matrix_row(tree->gates, gate, 1 + tree->inputs);
}

/* A gate's offsets, of which it has none unless it is a soft AND. */
static gt_run_of_floats gate_offsets(const gt_recurrent *recurrent, int index, int gate) {
    const int width = recurrent->layout.conjunctive ? recurrent->layout.inputs : 0;
    return matrix_row(recurrent->offsets[index], gate, width);
}

int gt_recurrent_node(const gt_recurrent *tree, int index, int node, gt_run_of_floats *runs) {
    const int gates = tree->trees[index].topology.gates;
    int count = 0;
    if (node < gates) {
        runs[count++] = gate_weights(tree, index, node);
        runs[count++] = gate_offsets(tree, index, node);
        return count;
    }
    const int leaf = node - gates;
    for (int i = 0; i < GT_LEAF_TABLES; i++) {
        const gt_leaf_table *table = &tree->tables[i];
        if (table->tree == index) {
            runs[count++] = matrix_row(table->raw, leaf, table->width);
        }
    }
    if (index == gt_history_tree(tree) && tree->map.outputs > 0) {
        const int units = tree->layout.units;
        runs[count++] = matrix_row(tree->map.weights, leaf, units * (1 + tree->map.inputs));
        if (tree->diagonal) {
            runs[count++] = matrix_row(tree->diagonal, leaf, units);
        }
    }
    return count;
}

static void draw_normal(float *values, int count, float std, gt_random *random) {
    for (int i = 0; i < count; i++) {
        values[i] = std * gt_random_normal(random);
    }
}

void gt_recurrent_randomize_gate(gt_recurrent *tree, int index, int gate, gt_random *random) {
    const gt_run_of_floats weights = gate_weights(tree, index, gate);
    draw_normal(weights.at, weights.count, GATE_STD / sqrtf((float)weights.count), random);
    /* The logarithm keeps the product of the sigmoids the same for any number of them. */
    const gt_run_of_floats offsets = gate_offsets(tree, index, gate);
    for (int i = 0; i < offsets.count; i++) {
        offsets.at[i] = OPEN_LOGIT + logf((float)offsets.count);
    }
}

void gt_recurrent_randomize(gt_policy *policy, gt_random *random) {
    gt_recurrent *recurrent = (gt_recurrent *)policy;
    for (int index = 0; index < recurrent->layout.tree_count; index++) {
        for (int gate = 0; gate < recurrent->trees[index].topology.gates; gate++) {
            gt_recurrent_randomize_gate(recurrent, index, gate, random);
        }
    }
    for (int i = 0; i < GT_LEAF_TABLES; i++) {
        const gt_leaf_table *table = &recurrent->tables[i];
        const int leaves = recurrent->trees[table->tree].topology.leaves;
        const float std = table->bound > 1 ? WIDE_TANH_STD : 1;
        draw_normal(table->raw, leaves * table->width, std, random);
    }
    const gt_affine map = recurrent->map;
    draw_normal(map.weights, gt_affine_size(map), 1 / sqrtf(1 + (float)map.inputs), random);
    if (recurrent->diagonal) {
        draw_normal(recurrent->diagonal, map.outputs, DIAGONAL_STD, random);
    }
}

/* Each unit starts as a running sum of some inputs, which is the same in every leaf. The first
 * keeps nothing of its own past, and each further one keeps more, up to all of it. */
void gt_recurrent_lengthen_memory(gt_policy *policy) {
    const gt_recurrent *recurrent = (const gt_recurrent *)policy;
    const gt_affine map = recurrent->map;
    const int units = recurrent->layout.units;
    const int history_weights = map_reads_history(recurrent->layout.recurrence) ? units : 0;
    for (int row = 0; row < map.outputs; row++) {
        const int unit = row % units;
        const float kept = fminf(1, 2 * (float)unit / (float)units);
        float *weights = &map.weights[row * (1 + map.inputs)];
        const float *first_leaf = &map.weights[unit * (1 + map.inputs)];
        if (map_reads_inputs(recurrent->layout.recurrence)) {
            weights[0] = 0;
            for (int i = 1 + history_weights; i <= map.inputs; i++) {
                weights[i] = row < units ? INPUT_SHARE * weights[i] : first_leaf[i];
            }
        }
        for (int i = 0; i < history_weights; i++) {
            weights[1 + i] = i == unit ? kept : 0;
        }
        if (recurrent->diagonal) {
            recurrent->diagonal[row] = kept;
        }
    }
}
