#include "train/tabular_start.h"

#include "policy/cascade/cascade.h"

enum { DEEPEST = 10 };
/* Of a gate's logit, from one value to the next. */
static const float STEEPNESS = 40;

int gt_tabular_depth(const gt_env *env) {
    const int count = env && env->spaces.observation_count == 1 ? env->levels[1] : 0;
    return count > 1 && count <= 1 << DEEPEST ? (int)ceil(log2(count)) : 0;
}

static void halve(const gt_tree *tree, float *gates, int node, int first, int count) {
    if (node < tree->topology.gates) {
        const int half = count / 2;
        gates[2 * node] = STEEPNESS * ((float)(first + half) - 0.5F);
        gates[2 * node + 1] = -STEEPNESS;
        halve(tree, gates, tree->topology.children[node].first, first, half);
        halve(tree, gates, tree->topology.children[node].second, first + half, count - half);
    }
}

bool gt_tabular_start(gt_model *model, const gt_env *env) {
    const gt_cascade *cascade = (const gt_cascade *)model->policy;
    if (gt_tabular_depth(env) == 0 || model->policy->kind != &gt_cascade_class ||
        cascade->stage_count > 1 || cascade->stages->tree.topology.leaves < env->levels[1]) {
        return false;
    }
    /* The input runs from -1 to 1, so that a step of Adam moves a threshold by little. */
    const int count = cascade->stages->tree.topology.leaves;
    const gt_affine gates = gt_stage_gates(cascade->stages);
    model->scale[0] = (float)count / 2;
    model->mean[0] = (float)env->levels[0] + model->scale[0];
    halve(&cascade->stages->tree, gates.weights, 0, -count / 2, count);
    for (int gate = 0; gate < gates.outputs; gate++) {
        gates.weights[2 * gate + 1] *= model->scale[0];
    }
    return true;
}
