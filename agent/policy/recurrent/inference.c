/* One step of a recurrent tree on one input, in double precision. Here x is [history, inputs]. */
#include "base/floats.h"
#include "policy/recurrent/class.h"
#include "tree/walk.h"

#include <string.h>

/* exp() of a logit within this bound is finite. */
static const double MAX_LOGIT = 700;

typedef struct {
    double *reach[GT_MAX_RECURRENT_TREES]; /* [nodes]: the probability of each node */
    double *margins;                       /* [gates], of one tree's soft ANDs */
    double *values[GT_LEAF_TABLES];        /* [leaves][width]: see gt_leaf_values() */
} inference_scratch;

static double *compute_table_values(const gt_recurrent *recurrent, const gt_leaf_table *table,
                                    gt_arena *arena) {
    const int leaves = recurrent->trees[table->tree].topology.leaves;
    double *values = GT_NEW(arena, double, leaves * table->width);
    if (!values) {
        return NULL;
    }
    for (int leaf = 0; leaf < leaves; leaf++) {
        gt_leaf_values(table, leaf, &values[leaf * table->width]);
    }
    return values;
}

void *gt_recurrent_allocate_inference(const gt_policy *policy, gt_arena *arena) {
    const gt_recurrent *recurrent = (const gt_recurrent *)policy;
    inference_scratch *scratch = GT_NEW(arena, inference_scratch, 1);
    if (!scratch) {
        return NULL;
    }
    for (int index = 0; index < recurrent->layout.tree_count; index++) {
        scratch->reach[index] = GT_NEW(arena, double, recurrent->trees[index].topology.nodes);
    }
    for (int i = 0; i < GT_LEAF_TABLES; i++) {
        scratch->values[i] = compute_table_values(recurrent, &recurrent->tables[i], arena);
    }
    scratch->margins = GT_NEW(arena, double, GT_MAX_RECURRENT_GATES);
    return scratch;
}

const double *gt_recurrent_reach(const void *scratch) {
    return ((const inference_scratch *)scratch)->reach[GT_ACTION_TREE];
}

/* The logit of a soft AND. In hard inference it is the lowest of its terms' logits, which is above
 * 0 only if they all are. */
static double and_margin(const gt_recurrent *recurrent, int index, int gate, gt_mode mode,
                         const double *x) {
    const int units = recurrent->layout.units;
    const int inputs = recurrent->layout.inputs;
    const float *row = &recurrent->trees[index].gates[gate * (1 + units + inputs)];
    const float *offsets = &recurrent->offsets[index][gate * inputs];

    const double history_logit = gt_dot(row[0], &row[1], x, units);
    double lowest = fmin(INFINITY, history_logit);
    double product = 1 / (1 + exp(-history_logit));
    for (int i = 0; i < inputs; i++) {
        const double logit = offsets[i] + row[1 + units + i] * x[units + i];
        lowest = fmin(lowest, logit);
        product /= 1 + exp(-logit);
    }
    if (mode == GT_MODE_HARD) {
        return lowest;
    }
    return gt_clamp(log(product / (1 - product)), -MAX_LOGIT, MAX_LOGIT);
}

/* Gives the nodes from the root to that leaf a probability of 1, and all others 0. */
static void keep_one_path(const gt_topology *shape, int chosen_leaf, double *reach) {
    for (int leaf = 0; leaf < shape->leaves; leaf++) {
        reach[shape->gates + leaf] = leaf == chosen_leaf ? 1 : 0;
    }
    for (int gate = shape->gates - 1; gate >= 0; gate--) {
        reach[gate] = reach[shape->children[gate].first] + reach[shape->children[gate].second];
    }
}

/* Fills scratch->reach[index]. */
static void route(const gt_recurrent *recurrent, int index, gt_mode mode, const double *x,
                  const inference_scratch *scratch) {
    const gt_tree *tree = &recurrent->trees[index];
    const gt_topology *shape = &tree->topology;
    if (recurrent->layout.conjunctive) {
        for (int gate = 0; gate < shape->gates; gate++) {
            scratch->margins[gate] = and_margin(recurrent, index, gate, mode, x);
        }
        tree = &recurrent->routers[index];
        x = scratch->margins;
    }
    double *reach = scratch->reach[index];
    if (mode == GT_MODE_HARD) {
        keep_one_path(shape, gt_tree_walk(tree, x), reach);
        return;
    }
    gt_tree_reach(tree, x, reach);
    if (mode == GT_MODE_LIKELIEST) {
        keep_one_path(shape, gt_argmax(&reach[shape->gates], shape->leaves), reach);
    }
}

static const double *leaf_reach(const gt_recurrent *recurrent, const inference_scratch *scratch,
                                int index) {
    return &scratch->reach[index][recurrent->trees[index].topology.gates];
}

/* Adds each leaf's values in a table, times the leaf's probability. sums: [width] */
static void mix_table(const gt_recurrent *recurrent, const inference_scratch *scratch,
                      int table_index, double *sums) {
    const gt_leaf_table *table = &recurrent->tables[table_index];
    const double *reach = leaf_reach(recurrent, scratch, table->tree);
    for (int leaf = 0; leaf < recurrent->trees[table->tree].topology.leaves; leaf++) {
        const double *values = &scratch->values[table_index][leaf * table->width];
        for (int k = 0; k < table->width; k++) {
            sums[k] += reach[leaf] * values[k];
        }
    }
}

/* The same for histories that come from the map, if it has any rows. next_history: [units] */
static void mix_mapped_histories(const gt_recurrent *recurrent, const inference_scratch *scratch,
                                 const double *x, double *next_history) {
    const int units = recurrent->layout.units;
    const double *reach = leaf_reach(recurrent, scratch, gt_history_tree(recurrent));
    for (int row = 0; row < recurrent->map.outputs; row++) {
        const int leaf = row / units;
        const int unit = row % units;
        const double kept = recurrent->diagonal ? recurrent->diagonal[row] * x[unit] : 0;
        const double sum = gt_affine_at(recurrent->map, row, &x[recurrent->map_start]) + kept;
        next_history[unit] += reach[leaf] * tanh(sum);
    }
}

void gt_recurrent_infer(const gt_policy *policy, gt_mode mode, void *scratch, const double *x,
                        double *output) {
    const gt_recurrent *recurrent = (const gt_recurrent *)policy;
    x += recurrent->layout.expected; /* Acting ignores the expected observation. */
    for (int index = 0; index < recurrent->layout.tree_count; index++) {
        route(recurrent, index, mode, x, scratch);
    }
    memset(output, 0, (size_t)(policy->outputs + policy->memory) * sizeof *output);
    if (recurrent->slopes) {
        const double *inputs = &x[recurrent->layout.units];
        for (int i = 0; i < recurrent->layout.expected; i++) {
            output[policy->outputs + i] = inputs[i] + recurrent->slopes[i] * inputs[i];
        }
    }
    for (int i = 0; i < GT_LEAF_TABLES; i++) {
        mix_table(recurrent, scratch, i, output);
        output += recurrent->tables[i].width;
    }
    mix_mapped_histories(recurrent, scratch, x, output);
}
