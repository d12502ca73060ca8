#include "policy/recurrent/recurrent.h"

#include "base/floats.h"
#include "clinical/inputs.h"

/* A soft AND's thresholds start wide open, or their product would shut it. */
static const float OPEN = 3;

static bool has_diagonal(gt_recurrence recurrence) {
    return recurrence == GT_RECUR_DIAGONAL || recurrence == GT_RECUR_DIAGONAL_INPUT;
}

static void shape_history(gt_recurrent *tree) {
    const gt_recurrent_layout *layout = &tree->layout;
    const gt_recurrence kind = layout->recurrence;
    const bool constant = kind == GT_RECUR_SOFTMAX || kind == GT_RECUR_TANH;
    const bool reads_history = kind == GT_RECUR_MATRIX || kind == GT_RECUR_MATRIX_INPUT;
    const bool reads_inputs =
        kind == GT_RECUR_INPUT || kind == GT_RECUR_DIAGONAL_INPUT || kind == GT_RECUR_MATRIX_INPUT;
    const int index = gt_history_tree(tree);
    tree->tables[GT_LEAF_HISTORY] =
        (gt_leaf_table){index, constant ? layout->units : 0, kind == GT_RECUR_SOFTMAX ? 0 : 1};
    tree->map =
        (gt_affine){reads_history * layout->units + reads_inputs * layout->inputs,
                    constant ? 0 : tree->trees[index].topology.leaves * layout->units, true};
    tree->map_start = reads_history ? 0 : layout->units;
}

/* With NULL parameters, it only counts them. */
static int64_t place_parameters(gt_recurrent *tree, float *parameters) {
    const gt_recurrent_layout *layout = &tree->layout;
    int64_t count = 0;
#define PLACE(field, size) ((field) = parameters ? parameters + count : NULL, count += (size))
    for (int index = 0; index < layout->tree_count; index++) {
        const int64_t gates = tree->trees[index].topology.gates;
        PLACE(tree->trees[index].gates, gates * (1 + tree->trees[index].inputs));
        PLACE(tree->offsets[index], layout->conjunctive ? gates * layout->inputs : 0);
    }
    for (gt_leaf_table *table = tree->tables; table < tree->tables + GT_LEAF_TABLES; table++) {
        PLACE(table->raw, (int64_t)tree->trees[table->tree].topology.leaves * table->width);
    }
    PLACE(tree->map.weights, (int64_t)tree->map.outputs * (1 + tree->map.inputs));
    if (has_diagonal(layout->recurrence)) {
        PLACE(tree->diagonal, tree->map.outputs);
    }
#undef PLACE
    return count;
}

static gt_status build_router(gt_recurrent *tree, int index, gt_arena *arena, gt_error *error) {
    const gt_topology *shape = &tree->trees[index].topology;
    float *identity = GT_NEW(arena, float, shape->gates *(1 + shape->gates));
    GT_TRY(gt_arena_check(arena, error));
    for (int gate = 0; gate < shape->gates; gate++) {
        identity[gate * (1 + shape->gates) + 1 + gate] = 1;
    }
    tree->routers[index] = (gt_tree){*shape, shape->gates, 1, identity};
    return GT_OK;
}

gt_recurrent_layout gt_recurrent_layout_for(const gt_policy_settings *settings,
                                            const gt_model *model, int history, int depth) {
    const bool foresees = settings->evolution > 0 || settings->consistency > 0;
    return (gt_recurrent_layout){
        .inputs = model->spaces.observation_count,
        .outputs = model->spaces.action_count,
        .expected = foresees ? gt_inputs_measured(model->schema) : 0,
        .units = history == GT_HISTORY_NONE ? 0 : settings->units,
        .recurrence = history == GT_HISTORY_RNN_DT ? GT_RECUR_MATRIX_INPUT
                                                   : (gt_recurrence)settings->recurrence,
        .continuous = model->spaces.continuous,
        .conjunctive = settings->gates == GT_GATES_AND,
        .tree_count = history == GT_HISTORY_RNN_DT || history == GT_HISTORY_RDT_DT ? 2 : 1,
        .trees = {{(1 << depth) - 1}, {history == GT_HISTORY_RDT_DT ? (1 << depth) - 1 : 0}},
    };
}

gt_status gt_recurrent_create(const gt_recurrent_layout *layout, gt_arena *arena,
                              gt_recurrent **made, gt_error *error) {
    gt_recurrent *tree = GT_NEW(arena, gt_recurrent, 1);
    GT_TRY(gt_arena_check(arena, error));
    tree->policy = (gt_policy){&gt_recurrent_class, layout->inputs, layout->outputs,
                               .memory = layout->expected + layout->units};
    tree->layout = *layout;
    for (int index = 0; index < layout->tree_count; index++) {
        gt_tree *own = &tree->trees[index];
        if (layout->trees[index].gates > GT_MAX_RECURRENT_GATES) {
            return GT_REFUSE(error, "a recurrent tree may have %d gates; make it smaller",
                             GT_MAX_RECURRENT_GATES);
        }
        *own = (gt_tree){.inputs = layout->units + layout->inputs, .temperature = 1};
        GT_TRY(gt_topology_init(&own->topology, layout->trees[index].gates,
                                layout->trees[index].children, arena, error));
        GT_TRY(layout->conjunctive ? build_router(tree, index, arena, error) : GT_OK);
        tree->layout.trees[index].children = own->topology.children;
    }
    tree->tables[GT_LEAF_ACTIONS] = (gt_leaf_table){GT_ACTION_TREE, layout->outputs,
                                                    layout->continuous ? (float)GT_TANH_REACH : 0};
    tree->tables[GT_LEAF_EXPECTED] =
        (gt_leaf_table){GT_ACTION_TREE, layout->expected, GT_TANH_REACH};
    shape_history(tree);
    GT_TRY(gt_policy_allocate(&tree->policy, place_parameters(tree, NULL), arena, error));
    place_parameters(tree, tree->policy.parameters);
    for (int index = 0; index < layout->tree_count; index++) {
        const gt_tree *own = &tree->trees[index];
        gt_policy_mark_weights(&tree->policy,
                               (gt_affine){own->inputs, own->topology.gates, true, own->gates});
    }
    gt_policy_mark_weights(&tree->policy, tree->map);
    *made = tree;
    return GT_OK;
}

void gt_leaf_values(const gt_leaf_table *table, int leaf, double *values) {
    for (int i = 0; i < table->width; i++) {
        const double raw = table->raw[leaf * table->width + i];
        values[i] = table->reach > 0 ? table->reach * tanh(raw) : raw;
    }
    if (table->reach == 0 && table->width > 0) {
        gt_softmax(values, table->width);
    }
}

int gt_recurrent_node(const gt_recurrent *tree, int index, int node, gt_run_of_floats *runs) {
    const gt_tree *own = &tree->trees[index];
    const int leaf = node - own->topology.gates;
    const int units = tree->layout.units;
    int count = 0;
    if (leaf < 0) {
        const int offsets = tree->layout.conjunctive ? tree->layout.inputs : 0;
        runs[count++] = (gt_run_of_floats){&own->gates[node * (1 + own->inputs)], 1 + own->inputs};
        runs[count++] = (gt_run_of_floats){&tree->offsets[index][node * offsets], offsets};
        return count;
    }
    for (const gt_leaf_table *table = tree->tables; table < tree->tables + GT_LEAF_TABLES;
         table++) {
        if (table->tree == index) {
            runs[count++] = (gt_run_of_floats){&table->raw[leaf * table->width], table->width};
        }
    }
    if (index == gt_history_tree(tree) && tree->map.outputs > 0) {
        const int size = units * (1 + tree->map.inputs);
        runs[count++] = (gt_run_of_floats){&tree->map.weights[leaf * size], size};
        if (tree->diagonal) {
            runs[count++] = (gt_run_of_floats){&tree->diagonal[leaf * units], units};
        }
    }
    return count;
}

static void draw(float *values, int count, float spread, gt_random *random) {
    for (int i = 0; i < count; i++) {
        values[i] = spread * gt_random_normal(random);
    }
}

void gt_recurrent_randomize_gate(gt_recurrent *tree, int index, int gate, gt_random *random) {
    gt_run_of_floats runs[GT_NODE_RUNS] = {{0}};
    gt_recurrent_node(tree, index, gate, runs);
    draw(runs[0].at, runs[0].count, 0.5F / sqrtf((float)runs[0].count), random);
    for (int i = 0; i < runs[1].count; i++) {
        runs[1].at[i] = OPEN + logf((float)runs[1].count);
    }
}

static void randomize(gt_policy *policy, gt_random *random) {
    gt_recurrent *tree = (gt_recurrent *)policy;
    for (int index = 0; index < tree->layout.tree_count; index++) {
        for (int gate = 0; gate < tree->trees[index].topology.gates; gate++) {
            gt_recurrent_randomize_gate(tree, index, gate, random);
        }
    }
    for (gt_leaf_table *table = tree->tables; table < tree->tables + GT_LEAF_TABLES; table++) {
        draw(table->raw, tree->trees[table->tree].topology.leaves * table->width,
             table->reach > 1 ? 0.1F : 1, random);
    }
    draw(tree->map.weights, tree->map.outputs * (1 + tree->map.inputs),
         1 / sqrtf(1 + (float)tree->map.inputs), random);
    draw(tree->diagonal, tree->diagonal ? tree->map.outputs : 0, 0.5F, random);
}

const gt_policy_class gt_recurrent_class = {
    .name = "recurrent",
    .randomize = randomize,
    .sequence_loss = gt_recurrent_loss,
    .to_json = gt_recurrent_to_json,
    .allocate = gt_recurrent_allocate,
    .prepare = gt_recurrent_prepare,
    .forward = gt_recurrent_forward,
    .backward = gt_recurrent_backward,
    .collect = gt_recurrent_collect,
    .count_traffic = gt_recurrent_count_traffic,
    .split_penalty = gt_recurrent_split_penalty,
    .allocate_inference = gt_recurrent_allocate_inference,
    .infer = gt_recurrent_infer,
};
