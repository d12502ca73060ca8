#include "policy/cascade/cascade.h"

#include "base/floats.h"
#include "policy/cascade/class.h"

/* The last tree's leaves start this much smaller, so that the first actions are nearly uniform. */
static const float ACTION_GAIN = 0.1F;

/* Sets all of a stage but its topology and its parameters, from the stage before it. */
static void shape_stage(gt_cascade *cascade, int index, const gt_stage_layout *layout,
                        float temperature) {
    gt_stage *stage = &cascade->stages[index];
    *stage = (gt_stage){
        .tree = {.inputs = cascade->policy.inputs, .temperature = temperature},
        .beside = layout->beside,
        .biased = layout->biased,
        .mapped = true,
        .outputs = layout->features,
        .paths = 1,
    };
    if (index > 0) {
        const gt_stage *previous = &cascade->stages[index - 1];
        const int features = previous->joined + previous->outputs;
        stage->paths = previous->paths * previous->tree.topology.leaves;
        if (layout->beside) {
            stage->tree.inputs = previous->tree.inputs;
            stage->joined = features;
        } else {
            stage->tree.inputs = features;
        }
    }
    if (stage == gt_cascade_decision(cascade)) {
        stage->biased = layout->linear_leaves;
        stage->mapped = layout->linear_leaves;
        stage->outputs = cascade->policy.outputs;
    }
}

static gt_status build_stages(gt_cascade *cascade, const gt_stage_layout *layout, float temperature,
                              gt_arena *arena, gt_error *error) {
    for (int index = 0; index < cascade->stage_count; index++) {
        const bool is_last = index == cascade->stage_count - 1;
        if (layout[index].beside && (index == 0 || is_last)) {
            return GT_REFUSE(error, "only a feature tree can stand beside another feature tree");
        }
        shape_stage(cascade, index, &layout[index], temperature);
        gt_stage *stage = &cascade->stages[index];
        const int leaves = layout[index].gates + 1;
        if (stage->paths * leaves > GT_MAX_PATHS) {
            return GT_REFUSE(error,
                             "its trees have over %d combinations of leaves; keep the sum of "
                             "their depths to %d",
                             GT_MAX_PATHS, GT_MAX_DEPTH);
        }
        GT_TRY(gt_topology_init(&stage->tree.topology, layout[index].gates, layout[index].children,
                                arena, error));
    }
    return GT_OK;
}

static int64_t count_gate_parameters(const gt_stage *stage) {
    return (int64_t)stage->tree.topology.gates * (1 + stage->tree.inputs);
}

static int64_t count_leaf_parameters(const gt_stage *stage) {
    const int64_t rows = (int64_t)stage->tree.topology.leaves * stage->outputs;
    if (!stage->mapped) {
        return rows;
    }
    const int biases = stage->biased ? 1 : 0;
    return rows * (biases + stage->tree.inputs);
}

static gt_status allocate_parameters(gt_cascade *cascade, gt_arena *arena, gt_error *error) {
    int64_t count = 0;
    for (int index = 0; index < cascade->stage_count; index++) {
        const gt_stage *stage = &cascade->stages[index];
        count += count_gate_parameters(stage) + count_leaf_parameters(stage);
    }
    GT_TRY(gt_policy_allocate(&cascade->policy, count, arena, error));

    float *next = cascade->policy.parameters;
    for (int index = 0; index < cascade->stage_count; index++) {
        gt_stage *stage = &cascade->stages[index];
        stage->tree.gates = next;
        stage->leaves = next + count_gate_parameters(stage);
        next = stage->leaves + count_leaf_parameters(stage);
        gt_policy_mark_weights(&cascade->policy, gt_stage_gates(stage));
        gt_policy_mark_weights(&cascade->policy, gt_cascade_maps(cascade, index));
    }
    return GT_OK;
}

gt_status gt_cascade_create(const gt_stage_layout *layout, int stage_count, int inputs, int actions,
                            float temperature, gt_arena *arena, gt_policy **policy,
                            gt_error *error) {
    gt_cascade *cascade = GT_NEW(arena, gt_cascade, 1);
    GT_TRY(gt_arena_check(arena, error));
    cascade->policy = (gt_policy){.kind = &gt_cascade_class, .inputs = inputs, .outputs = actions};
    cascade->stage_count = stage_count;
    GT_TRY(build_stages(cascade, layout, temperature, arena, error));
    GT_TRY(allocate_parameters(cascade, arena, error));
    *policy = &cascade->policy;
    return GT_OK;
}

void gt_stage_distribution(const gt_stage *stage, int leaf, double *probabilities) {
    for (int action = 0; action < stage->outputs; action++) {
        probabilities[action] = stage->leaves[leaf * stage->outputs + action];
    }
    gt_softmax(probabilities, stage->outputs);
}

int gt_cascade_count_conditions(const gt_policy *policy) {
    const gt_cascade *cascade = (const gt_cascade *)policy;
    int gates = 0;
    for (int index = 0; index < cascade->stage_count; index++) {
        gates += cascade->stages[index].tree.topology.gates;
    }
    return gates;
}

/* Draws `count` of the policy's parameters from normal distributions, from `values` on. */
static void draw(const gt_policy *policy, float *values, int64_t count, float weight_std,
                 float bias_std, gt_random *random) {
    const bool *is_weight = &policy->is_weight[values - policy->parameters];
    for (int64_t i = 0; i < count; i++) {
        const float std = is_weight[i] ? weight_std : bias_std;
        values[i] = std * gt_random_normal(random);
    }
}

/* Inputs of unit variance give margins and features of unit variance. Their biases start at 0. */
void gt_cascade_randomize(gt_policy *policy, gt_random *random) {
    const gt_cascade *cascade = (const gt_cascade *)policy;
    for (int index = 0; index < cascade->stage_count; index++) {
        const gt_stage *stage = &cascade->stages[index];
        const float std = 1 / sqrtf((float)stage->tree.inputs);
        const int64_t leaf_parameters = count_leaf_parameters(stage);
        draw(policy, stage->tree.gates, count_gate_parameters(stage), std, 0, random);
        if (stage == gt_cascade_decision(cascade)) {
            draw(policy, stage->leaves, leaf_parameters, std * ACTION_GAIN, ACTION_GAIN, random);
        } else {
            draw(policy, stage->leaves, leaf_parameters, std, 0, random);
        }
    }
}

void gt_cascade_reorder(gt_policy *policy, const int *order) {
    const gt_cascade *cascade = (const gt_cascade *)policy;
    for (int index = 0; gt_cascade_reads_input(cascade, index); index++) {
        gt_affine_reorder(gt_stage_gates(&cascade->stages[index]), order);
        gt_affine_reorder(gt_cascade_maps(cascade, index), order);
    }
}
