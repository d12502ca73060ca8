/* One input through a cascade, in double precision. Soft inference mixes all the leaves of each
 * tree by their probabilities. The other modes take one leaf: the likeliest, or the one that the
 * signs of the gates lead to. */
#include "base/floats.h"
#include "policy/cascade/class.h"
#include "tree/walk.h"

#include <string.h>

typedef struct {
    double *reach[GT_MAX_TREES];    /* [nodes]: the probability of each node */
    double *features[GT_MAX_TREES]; /* [joined + outputs], of the current leaf */
    double *traffic[GT_MAX_TREES];  /* [leaves]: see gt_cascade_traffic() */
    double *distributions;          /* [leaves][actions], of the last tree if it has logits */
} inference_scratch;

/* What stays the same during one call of gt_cascade_infer(). */
typedef struct {
    const gt_cascade *cascade;
    gt_mode mode;
    const inference_scratch *scratch;
    double *output;
} cascade_inference;

void *gt_cascade_allocate_inference(const gt_policy *policy, gt_arena *arena) {
    const gt_cascade *cascade = (const gt_cascade *)policy;
    const gt_stage *decision = gt_cascade_decision(cascade);
    const int leaves = decision->tree.topology.leaves;
    inference_scratch *scratch = GT_NEW(arena, inference_scratch, 1);
    double *distributions = GT_NEW(arena, double, leaves * policy->outputs);
    if (arena->failed) {
        return NULL;
    }
    for (int index = 0; index < cascade->stage_count; index++) {
        const gt_stage *stage = &cascade->stages[index];
        scratch->reach[index] = GT_NEW(arena, double, stage->tree.topology.nodes);
        scratch->traffic[index] = GT_NEW(arena, double, stage->tree.topology.leaves);
        scratch->features[index] = GT_NEW(arena, double, stage->joined + stage->outputs);
    }
    if (!decision->mapped) {
        for (int leaf = 0; leaf < leaves; leaf++) {
            gt_stage_distribution(decision, leaf, &distributions[leaf * policy->outputs]);
        }
    }
    scratch->distributions = distributions;
    return scratch;
}

const double *gt_cascade_traffic(const void *scratch, int index) {
    return ((const inference_scratch *)scratch)->traffic[index];
}

static void add_weighted(double *sums, double weight, const double *values, int count) {
    for (int i = 0; i < count; i++) {
        sums[i] += weight * values[i];
    }
}

static void infer_stage(const cascade_inference *inference, int index, const double *x,
                        double probability);

/* Adds to the output all that follows from reaching a leaf with that probability. It is inline
 * because soft inference calls it for every leaf of every path. */
static inline void infer_leaf(const cascade_inference *inference, int index, int leaf,
                              const double *x, double probability) {
    const gt_cascade *cascade = inference->cascade;
    const gt_stage *stage = &cascade->stages[index];
    const inference_scratch *scratch = inference->scratch;
    scratch->traffic[index][leaf] += probability;
    if (!stage->mapped) {
        add_weighted(inference->output, probability, &scratch->distributions[leaf * stage->outputs],
                     stage->outputs);
        return;
    }
    const gt_affine map = gt_stage_map(stage, leaf);
    double *features = scratch->features[index];
    for (int k = 0; k < map.outputs; k++) {
        features[stage->joined + k] = gt_affine_at(map, k, x);
    }
    if (index + 1 < cascade->stage_count) {
        const double *next_x = cascade->stages[index + 1].beside ? x : features;
        infer_stage(inference, index + 1, next_x, probability);
    } else {
        add_weighted(inference->output, probability, features, map.outputs);
    }
}

/* Runs the tree of stage `index`, whose root is reached with that probability. */
static void infer_stage(const cascade_inference *inference, int index, const double *x,
                        double probability) {
    const gt_stage *stage = &inference->cascade->stages[index];
    const gt_tree *tree = &stage->tree;
    const inference_scratch *scratch = inference->scratch;
    if (index > 0 && stage->beside) {
        memcpy(scratch->features[index], scratch->features[index - 1],
               (size_t)stage->joined * sizeof(double));
    }
    if (inference->mode == GT_MODE_HARD) {
        infer_leaf(inference, index, gt_tree_walk(tree, x), x, probability);
        return;
    }
    gt_tree_reach(tree, x, scratch->reach[index]);
    const double *leaf_reach = &scratch->reach[index][tree->topology.gates];
    if (inference->mode == GT_MODE_LIKELIEST) {
        infer_leaf(inference, index, gt_argmax(leaf_reach, tree->topology.leaves), x, probability);
        return;
    }
    for (int leaf = 0; leaf < tree->topology.leaves; leaf++) {
        infer_leaf(inference, index, leaf, x, probability * leaf_reach[leaf]);
    }
}

void gt_cascade_infer(const gt_policy *policy, gt_mode mode, void *scratch, const double *x,
                      double *output) {
    const cascade_inference inference = {
        .cascade = (const gt_cascade *)policy,
        .mode = mode,
        .scratch = scratch,
        .output = output,
    };
    memset(output, 0, (size_t)policy->outputs * sizeof *output);
    infer_stage(&inference, 0, x, 1);
}
