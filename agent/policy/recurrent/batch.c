/* One step of a recurrent tree over a tile, and its gradient. Each output, and each number of the
 * next memory, is the mean of the leaves' values, weighted by the leaves' probabilities. */
#include "policy/recurrent/class.h"
#include "policy/recurrent/route.h"
#include "tree/split.h"

#include <string.h>

static gt_tree_pass allocate_pass(const gt_recurrent *recurrent, int index, gt_arena *arena) {
    const gt_topology *shape = &recurrent->trees[index].topology;
    const int soft_ands = recurrent->layout.conjunctive ? shape->gates : 0;
    return (gt_tree_pass){
        .route.reach = GT_NEW(arena, gt_row, shape->nodes),
        .route.miss = GT_NEW(arena, gt_row, shape->gates),
        .d_reach = GT_NEW(arena, gt_row, shape->nodes),
        .terms = GT_NEW(arena, gt_row, soft_ands * (1 + recurrent->layout.inputs)),
        .misses = GT_NEW(arena, gt_row, soft_ands),
        .margins = GT_NEW(arena, gt_row, soft_ands),
        .d_margins = GT_NEW(arena, gt_row, soft_ands),
    };
}

static gt_affine allocate_mixture(const gt_recurrent *recurrent, const gt_leaf_table *table,
                                  gt_arena *arena) {
    gt_affine mixture = {
        .inputs = recurrent->trees[table->tree].topology.leaves,
        .outputs = table->width,
    };
    mixture.weights = GT_NEW(arena, float, gt_affine_size(mixture));
    return mixture;
}

void *gt_recurrent_allocate(const gt_policy *policy, gt_arena *arena) {
    const gt_recurrent *recurrent = (const gt_recurrent *)policy;
    gt_recurrent_scratch *scratch = GT_NEW(arena, gt_recurrent_scratch, 1);
    if (!scratch) {
        return NULL;
    }
    int max_soft_ands = 0;
    for (int index = 0; index < recurrent->layout.tree_count; index++) {
        const gt_topology *shape = &recurrent->trees[index].topology;
        scratch->passes[index] = allocate_pass(recurrent, index, arena);
        scratch->traffic[index] = GT_NEW(arena, double, shape->nodes);
        scratch->d_penalty[index] = GT_NEW(arena, float, shape->nodes);
        max_soft_ands = GT_MAX(max_soft_ands, recurrent->routers[index].inputs);
    }
    scratch->passes[GT_CONSISTENCY_PASS] = allocate_pass(recurrent, GT_ACTION_TREE, arena);
    for (int i = 0; i < GT_LEAF_TABLES; i++) {
        scratch->mixtures[i] = allocate_mixture(recurrent, &recurrent->tables[i], arena);
    }
    const int gate_inputs = recurrent->trees[GT_ACTION_TREE].inputs;
    scratch->d_mixture = GT_NEW(arena, float, policy->parameter_count);
    scratch->d_actions = GT_NEW(arena, float, gt_affine_size(scratch->mixtures[GT_LEAF_ACTIONS]));
    scratch->leaf_values = GT_NEW(arena, double, policy->outputs + policy->memory);
    scratch->histories = GT_NEW(arena, gt_row, recurrent->map.outputs);
    scratch->d_histories = GT_NEW(arena, gt_row, recurrent->map.outputs);
    scratch->consistency_x = GT_NEW(arena, gt_row, gate_inputs);
    scratch->d_consistency_x = GT_NEW(arena, gt_row, gate_inputs);
    scratch->consistency_output = GT_NEW(arena, gt_row, policy->outputs);
    scratch->d_consistency_output = GT_NEW(arena, gt_row, policy->outputs);
    scratch->partial = GT_NEW(arena, gt_partial, policy->parameter_count);
    scratch->router_partial = GT_NEW(arena, gt_partial, max_soft_ands * (1 + max_soft_ands));
    return scratch;
}

void gt_recurrent_prepare(gt_workspace *work) {
    const gt_recurrent *recurrent = gt_recurrent_of(work);
    gt_recurrent_scratch *scratch = work->scratch;
    for (int i = 0; i < GT_LEAF_TABLES; i++) {
        const gt_affine *mixture = &scratch->mixtures[i];
        const int leaves = mixture->inputs;
        for (int leaf = 0; leaf < leaves; leaf++) {
            gt_leaf_values(&recurrent->tables[i], leaf, scratch->leaf_values);
            for (int k = 0; k < mixture->outputs; k++) {
                mixture->weights[k * leaves + leaf] = (float)scratch->leaf_values[k];
            }
        }
    }
    scratch->has_split_penalty = false;
}

/* One weight of the diagonal, as a map for the kernel. */
static gt_affine diagonal_weight(const gt_recurrent *recurrent, int row) {
    return (gt_affine){.inputs = 1, .outputs = 1, .weights = &recurrent->diagonal[row]};
}

/* Computes the next history when it is not a leaf table. Row `leaf * units + unit` of the map gives
 * one unit at one leaf. next_history: [units] */
static void history_forward(gt_workspace *work, const gt_row *x, gt_row *next_history) {
    const gt_recurrent *recurrent = gt_recurrent_of(work);
    const gt_recurrent_scratch *scratch = work->scratch;
    const gt_kernel *kernel = work->kernel;
    const int units = recurrent->layout.units;
    const int rows = recurrent->map.outputs;
    const gt_row *leaves = gt_pass_leaves(work, gt_history_tree(recurrent));
    gt_row *histories = scratch->histories;

    kernel->affine_forward(&recurrent->map, &x[recurrent->map_start], histories);
    if (recurrent->diagonal) {
        for (int row = 0; row < rows; row++) {
            const gt_affine weight = diagonal_weight(recurrent, row);
            gt_row term;
            kernel->affine_forward(&weight, &x[row % units], &term);
            kernel->add(&term, &histories[row], 1);
        }
    }
    kernel->activate_forward(GT_TANH, histories, rows, GT_TILE);
    kernel->copy(NULL, next_history, units);
    for (int row = 0; row < rows; row++) {
        kernel->add_product(&leaves[row / units], &histories[row], &next_history[row % units], 1);
    }
}

static void history_backward(gt_workspace *work, const gt_row *x, const gt_row *d_next_history,
                             gt_row *d_x) {
    const gt_recurrent *recurrent = gt_recurrent_of(work);
    const gt_recurrent_scratch *scratch = work->scratch;
    const gt_kernel *kernel = work->kernel;
    const int units = recurrent->layout.units;
    const int rows = recurrent->map.outputs;
    const gt_row *leaves = gt_pass_leaves(work, gt_history_tree(recurrent));
    gt_row *d_leaves = gt_pass_d_leaves(work, gt_history_tree(recurrent));
    gt_row *d_histories = scratch->d_histories;

    kernel->copy(NULL, d_histories, rows);
    for (int row = 0; row < rows; row++) {
        const gt_row *d_unit = &d_next_history[row % units];
        kernel->add_product(d_unit, &scratch->histories[row], &d_leaves[row / units], 1);
        kernel->add_product(d_unit, &leaves[row / units], &d_histories[row], 1);
    }
    kernel->activate_backward(GT_TANH, scratch->histories, d_histories, rows);
    if (recurrent->diagonal) {
        for (int row = 0; row < rows; row++) {
            const gt_affine weight = diagonal_weight(recurrent, row);
            kernel->affine_backward(&weight, &x[row % units], &d_histories[row], &d_x[row % units],
                                    gt_recurrent_partial(work, weight.weights));
        }
    }
    const bool reads_history = recurrent->map_start == 0;
    kernel->affine_backward(&recurrent->map, &x[recurrent->map_start], d_histories,
                            reads_history ? d_x : NULL,
                            gt_recurrent_partial(work, recurrent->map.weights));
}

static gt_affine slope_of(const gt_recurrent *recurrent, int input) {
    return (gt_affine){.inputs = 1, .outputs = 1, .weights = &recurrent->slopes[input]};
}

/* Adds what the present inputs give to the leaves' expected changes. Both are [expected]. */
static void slopes_forward(gt_workspace *work, const gt_row *inputs, gt_row *expected) {
    const gt_recurrent *recurrent = gt_recurrent_of(work);
    work->kernel->add(inputs, expected, recurrent->layout.expected);
    for (int i = 0; i < recurrent->layout.expected; i++) {
        const gt_affine slope = slope_of(recurrent, i);
        gt_row term;
        work->kernel->affine_forward(&slope, &inputs[i], &term);
        work->kernel->add(&term, &expected[i], 1);
    }
}

static void slopes_backward(gt_workspace *work, const gt_row *inputs, const gt_row *d_expected) {
    const gt_recurrent *recurrent = gt_recurrent_of(work);
    for (int i = 0; i < recurrent->layout.expected; i++) {
        const gt_affine slope = slope_of(recurrent, i);
        work->kernel->affine_backward(&slope, &inputs[i], &d_expected[i], NULL,
                                      gt_recurrent_partial(work, slope.weights));
    }
}

void gt_recurrent_forward(gt_workspace *work) {
    const gt_recurrent *recurrent = gt_recurrent_of(work);
    const gt_recurrent_scratch *scratch = work->scratch;
    const gt_row *x = &work->input[recurrent->layout.expected]; /* [history, inputs] */
    for (int index = 0; index < recurrent->layout.tree_count; index++) {
        gt_pass_forward(work, index, x);
    }
    gt_row *output = work->output;
    for (int i = 0; i < GT_LEAF_TABLES; i++) {
        const gt_leaf_table *table = &recurrent->tables[i];
        work->kernel->affine_forward(&scratch->mixtures[i], gt_pass_leaves(work, table->tree),
                                     output);
        output += table->width;
    }
    if (recurrent->map.outputs > 0) {
        history_forward(work, x, output);
    }
    if (recurrent->slopes) {
        slopes_forward(work, &x[recurrent->layout.units], &work->output[work->policy->outputs]);
    }
}

void gt_recurrent_backward(gt_workspace *work) {
    const gt_recurrent *recurrent = gt_recurrent_of(work);
    const gt_recurrent_scratch *scratch = work->scratch;
    const gt_row *x = &work->input[recurrent->layout.expected];
    gt_row *d_x = &work->d_input[recurrent->layout.expected];
    const gt_row *d_output = work->d_output;
    for (int i = 0; i < GT_LEAF_TABLES; i++) {
        const gt_leaf_table *table = &recurrent->tables[i];
        work->kernel->affine_backward(&scratch->mixtures[i], gt_pass_leaves(work, table->tree),
                                      d_output, gt_pass_d_leaves(work, table->tree),
                                      gt_recurrent_partial(work, table->raw));
        d_output += table->width;
    }
    if (recurrent->map.outputs > 0) {
        history_backward(work, x, d_output, d_x);
    }
    if (recurrent->slopes) {
        slopes_backward(work, &x[recurrent->layout.units], &work->d_output[work->policy->outputs]);
    }
    for (int index = 0; index < recurrent->layout.tree_count; index++) {
        gt_pass_backward(work, index, x, d_x);
    }
}

/* These two take the gradient of one leaf's values back to its parameters. The values are a column
 * of a mixture, so y and d_y step by `stride`. */
static void tanh_backward(const gt_leaf_table *table, const float *y, const float *d_y, int stride,
                          float *d_raw) {
    for (int k = 0; k < table->width; k++) {
        const float value = y[k * stride];
        d_raw[k] = d_y[k * stride] * (table->bound - value * value / table->bound);
    }
}

static void softmax_backward(const gt_leaf_table *table, const float *y, const float *d_y,
                             int stride, float *d_raw) {
    float mean = 0;
    for (int k = 0; k < table->width; k++) {
        mean += y[k * stride] * d_y[k * stride];
    }
    for (int k = 0; k < table->width; k++) {
        d_raw[k] = y[k * stride] * (d_y[k * stride] - mean);
    }
}

/* d_raw: [leaves][width] */
static void table_backward(const gt_leaf_table *table, const gt_affine *mixture,
                           const float *d_mixture, float *d_raw) {
    const int leaves = mixture->inputs;
    for (int leaf = 0; leaf < leaves; leaf++) {
        float *d_row = &d_raw[leaf * table->width];
        if (table->bound > 0) {
            tanh_backward(table, &mixture->weights[leaf], &d_mixture[leaf], leaves, d_row);
        } else {
            softmax_backward(table, &mixture->weights[leaf], &d_mixture[leaf], leaves, d_row);
        }
    }
}

void gt_recurrent_collect(gt_workspace *work, float *gradient) {
    const gt_recurrent *recurrent = gt_recurrent_of(work);
    const gt_recurrent_scratch *scratch = work->scratch;
    work->kernel->collect(scratch->partial, gradient, work->policy->parameter_count);
    /* Each table's part of the gradient is still that of its mixture. */
    for (int i = 0; i < GT_LEAF_TABLES; i++) {
        const gt_leaf_table *table = &recurrent->tables[i];
        const int size = gt_affine_size(scratch->mixtures[i]);
        float *table_gradient = &gradient[table->raw - work->policy->parameters];
        memcpy(scratch->d_mixture, table_gradient, (size_t)size * sizeof(float));
        if (i == GT_LEAF_ACTIONS) {
            for (int k = 0; k < size; k++) {
                scratch->d_mixture[k] += scratch->d_actions[k];
                scratch->d_actions[k] = 0;
            }
        }
        table_backward(table, &scratch->mixtures[i], scratch->d_mixture, table_gradient);
    }
}

double *gt_recurrent_traffic(gt_workspace *work, int index) {
    const gt_recurrent_scratch *scratch = work->scratch;
    return scratch->traffic[index];
}

void gt_recurrent_count_traffic(gt_workspace *work) {
    const gt_recurrent *recurrent = gt_recurrent_of(work);
    const gt_recurrent_scratch *scratch = work->scratch;
    for (int index = 0; index < recurrent->layout.tree_count; index++) {
        const gt_row *reach = scratch->passes[index].route.reach;
        for (int node = 0; node < recurrent->trees[index].topology.nodes; node++) {
            scratch->traffic[index][node] += work->kernel->sum(&reach[node]);
        }
    }
}

double gt_recurrent_split_penalty(gt_workspace *work, double strength) {
    const gt_recurrent *recurrent = gt_recurrent_of(work);
    gt_recurrent_scratch *scratch = work->scratch;
    double penalty = 0;
    for (int index = 0; index < recurrent->layout.tree_count; index++) {
        const gt_topology *shape = &recurrent->trees[index].topology;
        double *traffic = scratch->traffic[index];
        penalty += gt_split_penalty(shape, strength, traffic, scratch->d_penalty[index]);
        memset(traffic, 0, (size_t)shape->nodes * sizeof *traffic);
    }
    scratch->has_split_penalty = true;
    return penalty;
}
