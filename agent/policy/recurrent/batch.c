/* One step of a recurrent tree over a tile, and its gradient. */
#include "policy/recurrent/scratch.h"
#include "tree/split.h"

#include <string.h>

static gt_tree_pass allocate_pass(const gt_recurrent *tree, int index, gt_arena *arena) {
    const gt_topology *shape = &tree->trees[index].topology;
    const int ands = tree->layout.conjunctive ? shape->gates : 0;
    return (gt_tree_pass){
        .route = {GT_NEW(arena, gt_row, shape->nodes), GT_NEW(arena, gt_row, shape->gates)},
        .d_reach = GT_NEW(arena, gt_row, shape->nodes),
        .terms = GT_NEW(arena, gt_row, ands * (1 + tree->layout.inputs)),
        .margins = GT_NEW(arena, gt_row, ands),
        .misses = GT_NEW(arena, gt_row, ands),
        .d_margins = GT_NEW(arena, gt_row, ands),
    };
}

void *gt_recurrent_allocate(const gt_policy *policy, gt_arena *arena) {
    const gt_recurrent *tree = (const gt_recurrent *)policy;
    gt_recurrent_scratch *scratch = GT_NEW(arena, gt_recurrent_scratch, 1);
    if (!scratch) {
        return NULL;
    }
    int ands = 0;
    for (int index = 0; index < tree->layout.tree_count; index++) {
        const gt_topology *shape = &tree->trees[index].topology;
        scratch->passes[index] = allocate_pass(tree, index, arena);
        scratch->traffic[index] = GT_NEW(arena, double, shape->nodes);
        scratch->pull[index] = GT_NEW(arena, float, shape->nodes);
        ands = GT_MAX(ands, tree->routers[index].inputs);
    }
    scratch->passes[GT_IMAGINED_PASS] = allocate_pass(tree, GT_ACTION_TREE, arena);
    for (int i = 0; i < GT_LEAF_TABLES; i++) {
        const gt_leaf_table *table = &tree->tables[i];
        const int leaves = tree->trees[table->tree].topology.leaves;
        scratch->mixtures[i] =
            (gt_affine){leaves, table->width, false, GT_NEW(arena, float, leaves * table->width)};
    }
    const int imagined = tree->trees[0].inputs + policy->outputs;
    scratch->d_mixture = GT_NEW(arena, float, policy->parameter_count);
    scratch->d_actions = GT_NEW(arena, float, policy->outputs * tree->trees[0].topology.leaves);
    scratch->values = GT_NEW(arena, double, policy->outputs + policy->memory);
    scratch->histories = GT_NEW(arena, gt_row, tree->map.outputs);
    scratch->d_histories = GT_NEW(arena, gt_row, tree->map.outputs);
    scratch->imagined = GT_NEW(arena, gt_row, imagined);
    scratch->d_imagined = GT_NEW(arena, gt_row, imagined);
    scratch->partial = GT_NEW(arena, gt_partial, policy->parameter_count);
    scratch->unused = GT_NEW(arena, gt_partial, ands * (1 + ands));
    return scratch;
}

void gt_recurrent_prepare(gt_workspace *work) {
    const gt_recurrent *tree = (const gt_recurrent *)work->policy;
    gt_recurrent_scratch *scratch = work->scratch;
    for (int i = 0; i < GT_LEAF_TABLES; i++) {
        const gt_affine *mixture = &scratch->mixtures[i];
        for (int leaf = 0; leaf < mixture->inputs; leaf++) {
            gt_leaf_values(&tree->tables[i], leaf, scratch->values);
            for (int k = 0; k < mixture->outputs; k++) {
                mixture->weights[k * mixture->inputs + leaf] = (float)scratch->values[k];
            }
        }
    }
    scratch->penalised = false;
}

static void map_forward(gt_workspace *work, const gt_row *x, const gt_row *leaves, gt_row *next) {
    const gt_recurrent *tree = (const gt_recurrent *)work->policy;
    const gt_kernel *kernel = work->kernel;
    const int units = tree->layout.units;
    gt_row *histories = ((gt_recurrent_scratch *)work->scratch)->histories;
    kernel->affine_forward(&tree->map, &x[tree->map_start], histories);
    for (int row = 0; tree->diagonal && row < tree->map.outputs; row++) {
        gt_row term;
        kernel->affine_forward(&(gt_affine){1, 1, false, &tree->diagonal[row]}, &x[row % units],
                               &term);
        kernel->add(&term, &histories[row], 1);
    }
    kernel->activate_forward(GT_TANH, histories, tree->map.outputs);
    work->kernel->copy(NULL, next, units);
    for (int row = 0; row < tree->map.outputs; row++) {
        kernel->add_product(&leaves[row / units], &histories[row], &next[row % units], 1);
    }
}

static void map_backward(gt_workspace *work, const gt_row *x, const gt_row *d_next, gt_row *d_x) {
    const gt_recurrent *tree = (const gt_recurrent *)work->policy;
    const gt_recurrent_scratch *scratch = work->scratch;
    const gt_kernel *kernel = work->kernel;
    const int units = tree->layout.units;
    const int index = gt_history_tree(tree);
    const gt_row *leaves = &scratch->passes[index].route.reach[tree->trees[index].topology.gates];
    gt_row *d_leaves = gt_pass_d_leaves(work, index);
    gt_row *d_histories = scratch->d_histories;
    work->kernel->copy(NULL, d_histories, tree->map.outputs);
    for (int row = 0; row < tree->map.outputs; row++) {
        kernel->add_product(&d_next[row % units], &scratch->histories[row], &d_leaves[row / units],
                            1);
        kernel->add_product(&d_next[row % units], &leaves[row / units], &d_histories[row], 1);
    }
    kernel->activate_backward(GT_TANH, scratch->histories, d_histories, tree->map.outputs);
    for (int row = 0; tree->diagonal && row < tree->map.outputs; row++) {
        float *weight = &tree->diagonal[row];
        kernel->affine_backward(&(gt_affine){1, 1, false, weight}, &x[row % units],
                                &d_histories[row], &d_x[row % units],
                                gt_recurrent_partial(work, weight));
    }
    kernel->affine_backward(&tree->map, &x[tree->map_start], d_histories,
                            tree->map_start == 0 ? d_x : NULL,
                            gt_recurrent_partial(work, tree->map.weights));
}

void gt_recurrent_forward(gt_workspace *work) {
    const gt_recurrent *tree = (const gt_recurrent *)work->policy;
    const gt_recurrent_scratch *scratch = work->scratch;
    const gt_row *x = &work->input[tree->layout.expected];
    const gt_row *leaves[2] = {0};
    for (int index = 0; index < tree->layout.tree_count; index++) {
        leaves[index] = gt_pass_forward(work, index, x);
    }
    gt_row *output = work->output;
    for (int i = 0; i < GT_LEAF_TABLES; output += tree->tables[i++].width) {
        work->kernel->affine_forward(&scratch->mixtures[i], leaves[tree->tables[i].tree], output);
    }
    if (tree->map.outputs > 0) {
        map_forward(work, x, leaves[gt_history_tree(tree)], output);
    }
}

void gt_recurrent_backward(gt_workspace *work) {
    const gt_recurrent *tree = (const gt_recurrent *)work->policy;
    const gt_recurrent_scratch *scratch = work->scratch;
    const gt_row *x = &work->input[tree->layout.expected];
    gt_row *d_x = &work->d_input[tree->layout.expected];
    const gt_row *d_output = work->d_output;
    for (int i = 0; i < GT_LEAF_TABLES; d_output += tree->tables[i++].width) {
        const int index = tree->tables[i].tree;
        work->kernel->affine_backward(
            &scratch->mixtures[i],
            &scratch->passes[index].route.reach[tree->trees[index].topology.gates], d_output,
            gt_pass_d_leaves(work, index), gt_recurrent_partial(work, tree->tables[i].raw));
    }
    if (tree->map.outputs > 0) {
        map_backward(work, x, d_output, d_x);
    }
    for (int index = 0; index < tree->layout.tree_count; index++) {
        gt_pass_backward(work, index, x, d_x);
    }
}

/* From a mixture's gradient, back through each leaf's softmax or tanh. */
static void table_backward(const gt_leaf_table *table, const gt_affine *mixture,
                           const float *d_mixture, float *gradient) {
    const int leaves = mixture->inputs;
    for (int leaf = 0; leaf < leaves; leaf++) {
        const float *y = &mixture->weights[leaf];
        const float *d_y = &d_mixture[leaf];
        float mean = 0;
        for (int k = 0; k < table->width; k++) {
            mean += y[k * leaves] * d_y[k * leaves];
        }
        for (int k = 0, at = 0; k < table->width; k++, at += leaves) {
            gradient[leaf * table->width + k] =
                table->bound > 0 ? d_y[at] * (table->bound - y[at] * y[at] / table->bound)
                                 : y[at] * (d_y[at] - mean);
        }
    }
}

void gt_recurrent_collect(gt_workspace *work, float *gradient) {
    const gt_recurrent *tree = (const gt_recurrent *)work->policy;
    const gt_recurrent_scratch *scratch = work->scratch;
    work->kernel->collect(scratch->partial, gradient, work->policy->parameter_count);
    for (int i = 0; i < GT_LEAF_TABLES; i++) {
        const gt_affine *mixture = &scratch->mixtures[i];
        float *own = &gradient[tree->tables[i].raw - work->policy->parameters];
        for (int at = 0; at < mixture->inputs * mixture->outputs; at++) {
            scratch->d_mixture[at] = own[at];
            if (i == GT_LEAF_ACTIONS) {
                scratch->d_mixture[at] += scratch->d_actions[at];
                scratch->d_actions[at] = 0;
            }
        }
        table_backward(&tree->tables[i], mixture, scratch->d_mixture, own);
    }
}

double *gt_recurrent_traffic(gt_workspace *work, int index) {
    return ((gt_recurrent_scratch *)work->scratch)->traffic[index];
}

void gt_recurrent_count_traffic(gt_workspace *work) {
    const gt_recurrent *tree = (const gt_recurrent *)work->policy;
    const gt_recurrent_scratch *scratch = work->scratch;
    for (int index = 0; index < tree->layout.tree_count; index++) {
        for (int node = 0; node < tree->trees[index].topology.nodes; node++) {
            scratch->traffic[index][node] +=
                work->kernel->sum(&scratch->passes[index].route.reach[node]);
        }
    }
}

double gt_recurrent_split_penalty(gt_workspace *work, double strength) {
    const gt_recurrent *tree = (const gt_recurrent *)work->policy;
    gt_recurrent_scratch *scratch = work->scratch;
    double penalty = 0;
    for (int index = 0; index < tree->layout.tree_count; index++) {
        const gt_topology *shape = &tree->trees[index].topology;
        penalty += gt_split_penalty(shape, strength, scratch->traffic[index], scratch->pull[index]);
        memset(scratch->traffic[index], 0, (size_t)shape->nodes * sizeof(double));
    }
    scratch->penalised = true;
    return penalty;
}
