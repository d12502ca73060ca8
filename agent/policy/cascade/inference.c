/* The three readings of a cascade, for one input. */
#include "base/floats.h"
#include "policy/cascade/class.h"
#include "tree/walk.h"

#include <string.h>

typedef struct {
    double *reach[GT_MAX_TREES];    /* [nodes] */
    double *features[GT_MAX_TREES]; /* [joined + outputs] */
    double *traffic[GT_MAX_TREES];  /* [leaves] */
    double *distributions;          /* [leaves][actions] of the last tree */
} reading;

void *gt_cascade_allocate_inference(const gt_policy *policy, gt_arena *arena) {
    const gt_cascade *cascade = (const gt_cascade *)policy;
    const gt_stage *decision = gt_cascade_decision(cascade);
    int leaves = decision->tree.topology.leaves;
    reading *scratch = GT_NEW(arena, reading, 1);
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
    for (int leaf = 0; !decision->mapped && leaf < leaves; leaf++) {
        gt_stage_distribution(decision, leaf, &distributions[leaf * policy->outputs]);
    }
    scratch->distributions = distributions;
    return scratch;
}

static void visit(const gt_cascade *cascade, gt_mode mode, reading *scratch, int index,
                  const double *x, double weight, double *output) {
    const gt_stage *stage = &cascade->stages[index];
    const gt_tree *tree = &stage->tree;
    const double *reach = &scratch->reach[index][tree->topology.gates];
    double *features = scratch->features[index];

    int first = 0;
    if (mode == GT_MODE_HARD) {
        first = gt_tree_walk(tree, x);
    } else {
        gt_tree_reach(tree, x, scratch->reach[index]);
        first = mode == GT_MODE_LIKELIEST ? gt_argmax(reach, tree->topology.leaves) : 0;
    }
    if (index > 0 && stage->beside) {
        memcpy(features, scratch->features[index - 1], (size_t)stage->joined * sizeof *features);
    }
    int end = mode == GT_MODE_SOFT ? tree->topology.leaves : first + 1;
    for (int leaf = first; leaf < end; leaf++) {
        double share = mode == GT_MODE_SOFT ? weight * reach[leaf] : weight;
        scratch->traffic[index][leaf] += share;
        if (!stage->mapped) {
            for (int action = 0; action < stage->outputs; action++) {
                output[action] += share * scratch->distributions[leaf * stage->outputs + action];
            }
            continue;
        }
        gt_affine map = gt_stage_map(stage, leaf);
        for (int k = 0; k < map.outputs; k++) {
            features[stage->joined + k] = gt_affine_at(map, k, x);
        }
        for (int k = 0; index + 1 == cascade->stage_count && k < map.outputs; k++) {
            output[k] += share * features[k];
        }
        if (index + 1 < cascade->stage_count) {
            visit(cascade, mode, scratch, index + 1, stage[1].beside ? x : features, share, output);
        }
    }
}

const double *gt_cascade_traffic(const void *scratch, int index) {
    return ((const reading *)scratch)->traffic[index];
}

void gt_cascade_infer(const gt_policy *policy, gt_mode mode, void *scratch, const double *x,
                      double *output) {
    memset(output, 0, (size_t)policy->outputs * sizeof *output);
    visit((const gt_cascade *)policy, mode, scratch, 0, x, 1, output);
}
