#include "train/tabular_start.h"

#include "policy/cascade/cascade.h"

enum { MAX_DEPTH = 10 };

/* The parameters of a gate on one input. */
enum { BIAS, WEIGHT, GATE_SIZE };

/* A gate's logit changes by this much from one value to the next. */
static const float STEEPNESS = 40;

int gt_tabular_depth(const gt_env *env) {
    if (!env || env->spaces.observation_count != 1) {
        return 0;
    }
    const int values = gt_env_level_count(env, 0);
    if (values <= 1 || values > 1 << MAX_DEPTH) {
        return 0;
    }
    return (int)ceil(log2(values));
}

/* Makes the subtree at `node` a binary search among the `count` values from `first` on.
 * gates: [gates][GATE_SIZE] */
static void set_binary_search(const gt_topology *topology, float *gates, int node, int first,
                              int count) {
    if (node >= topology->gates) {
        return;
    }
    const int half = count / 2;
    const float threshold = (float)(first + half) - 0.5F;
    gates[GATE_SIZE * node + BIAS] = STEEPNESS * threshold;
    gates[GATE_SIZE * node + WEIGHT] = -STEEPNESS;
    set_binary_search(topology, gates, topology->children[node].first, first, half);
    set_binary_search(topology, gates, topology->children[node].second, first + half, count - half);
}

bool gt_tabular_start(gt_model *model, const gt_env *env) {
    const gt_cascade *cascade = gt_as_cascade(model->policy);
    if (gt_tabular_depth(env) == 0 || !cascade || cascade->stage_count > 1) {
        return false;
    }
    const gt_topology *topology = &cascade->stages[0].tree.topology;
    if (topology->leaves < gt_env_level_count(env, 0)) {
        return false;
    }

    /* The input runs from -1 to 1, so that a step of Adam moves a threshold by little. */
    model->scale[0] = (float)topology->leaves / 2;
    model->mean[0] = (float)gt_env_first_level(env, 0) + model->scale[0];

    /* The search is set up on the centred values, and then takes on their scale. */
    float *gates = gt_stage_gates(&cascade->stages[0]).weights;
    set_binary_search(topology, gates, 0, -topology->leaves / 2, topology->leaves);
    for (int gate = 0; gate < topology->gates; gate++) {
        gates[GATE_SIZE * gate + WEIGHT] *= model->scale[0];
    }
    return true;
}
