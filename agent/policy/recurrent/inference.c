/* One visit through a recurrent tree, in double precision. */
#include "base/floats.h"
#include "policy/recurrent/class.h"
#include "tree/walk.h"

#include <string.h>

typedef struct {
    double *reach[2];               /* [nodes] */
    double *margins;                /* [gates], of soft ANDs */
    double *values[GT_LEAF_TABLES]; /* [leaves][width] */
} reading;

void *gt_recurrent_allocate_inference(const gt_policy *policy, gt_arena *arena) {
    const gt_recurrent *tree = (const gt_recurrent *)policy;
    reading *own = GT_NEW(arena, reading, 1);
    for (int index = 0; own && index < tree->layout.tree_count; index++) {
        own->reach[index] = GT_NEW(arena, double, tree->trees[index].topology.nodes);
    }
    for (int i = 0; own && i < GT_LEAF_TABLES; i++) {
        const gt_leaf_table *table = &tree->tables[i];
        const int leaves = tree->trees[table->tree].topology.leaves;
        own->values[i] = GT_NEW(arena, double, leaves * table->width);
        for (int leaf = 0; own->values[i] && leaf < leaves; leaf++) {
            gt_leaf_values(table, leaf, &own->values[i][leaf * table->width]);
        }
    }
    if (own) {
        own->margins = GT_NEW(arena, double, GT_MAX_RECURRENT_GATES);
    }
    return own;
}

const double *gt_recurrent_reach(const void *scratch) {
    return ((const reading *)scratch)->reach[GT_ACTION_TREE];
}

/* The logit of a soft AND. Read hard, it holds if its weakest term does. */
static double and_margin(const gt_recurrent *tree, int index, int gate, gt_mode mode,
                         const double *x) {
    const int units = tree->layout.units;
    const int inputs = tree->layout.inputs;
    const float *row = &tree->trees[index].gates[gate * (1 + units + inputs)];
    double weakest = INFINITY;
    double product = 1;
    for (int i = -1; i < inputs; i++) {
        const double term =
            i < 0 ? gt_dot(row[0], row + 1, x, units)
                  : tree->offsets[index][gate * inputs + i] + row[1 + units + i] * x[units + i];
        weakest = fmin(weakest, term);
        product /= 1 + exp(-term);
    }
    return mode == GT_MODE_HARD ? weakest : gt_clamp(log(product / (1 - product)), -700, 700);
}

static void route(const gt_recurrent *tree, int index, gt_mode mode, const double *x,
                  const reading *own) {
    const gt_tree *gates = tree->layout.conjunctive ? &tree->routers[index] : &tree->trees[index];
    const gt_topology *shape = &gates->topology;
    double *reach = own->reach[index];
    for (int gate = 0; tree->layout.conjunctive && gate < shape->gates; gate++) {
        own->margins[gate] = and_margin(tree, index, gate, mode, x);
    }
    x = tree->layout.conjunctive ? own->margins : x;
    if (mode != GT_MODE_HARD) {
        gt_tree_reach(gates, x, reach);
    }
    if (mode == GT_MODE_SOFT) {
        return;
    }
    const int leaf = mode == GT_MODE_HARD ? gt_tree_walk(gates, x)
                                          : gt_argmax(&reach[shape->gates], shape->leaves);
    for (int node = shape->nodes - 1; node >= 0; node--) {
        reach[node] = node >= shape->gates ? node == shape->gates + leaf
                                           : reach[shape->children[node].first] +
                                                 reach[shape->children[node].second];
    }
}

void gt_recurrent_infer(const gt_policy *policy, gt_mode mode, void *scratch, const double *x,
                        double *output) {
    const gt_recurrent *tree = (const gt_recurrent *)policy;
    const reading *own = scratch;
    const int units = tree->layout.units;
    const double *leaves[2] = {0};
    x += tree->layout.expected;
    for (int index = 0; index < tree->layout.tree_count; index++) {
        route(tree, index, mode, x, own);
        leaves[index] = &own->reach[index][tree->trees[index].topology.gates];
    }
    memset(output, 0, (size_t)(policy->outputs + policy->memory) * sizeof *output);
    for (int i = 0; i < GT_LEAF_TABLES; output += tree->tables[i++].width) {
        const gt_leaf_table *table = &tree->tables[i];
        for (int leaf = 0; leaf < tree->trees[table->tree].topology.leaves; leaf++) {
            for (int k = 0; k < table->width; k++) {
                output[k] += leaves[table->tree][leaf] * own->values[i][leaf * table->width + k];
            }
        }
    }
    for (int row = 0; row < tree->map.outputs; row++) {
        const double sum = gt_affine_at(tree->map, row, &x[tree->map_start]) +
                           (tree->diagonal ? tree->diagonal[row] * x[row % units] : 0);
        output[row % units] += leaves[gt_history_tree(tree)][row / units] * tanh(sum);
    }
}
