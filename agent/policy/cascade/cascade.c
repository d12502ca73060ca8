/* Building a cascade and giving it its first parameters. */
#include "policy/cascade/cascade.h"

#include "base/floats.h"
#include "policy/cascade/to_rules.h"

static gt_status lay_out(gt_cascade *cascade, const gt_stage_layout *layout, float temperature,
                         gt_arena *arena, gt_error *error) {
    int inputs = cascade->policy.inputs;
    int made = 0; /* features so far in this group of trees */
    int paths = 1;
    for (int index = 0; index < cascade->stage_count; index++) {
        bool last = index == cascade->stage_count - 1;
        bool beside = layout[index].beside;
        if (beside && (index == 0 || last)) {
            return GT_REFUSE(error, "only a feature tree can stand beside another feature tree");
        }
        inputs = index == 0 || beside ? inputs : made;
        gt_stage *stage = &cascade->stages[index];
        *stage = (gt_stage){
            .tree = {.inputs = inputs, .temperature = temperature},
            .beside = beside,
            .biased = last ? layout[index].linear_leaves : layout[index].biased,
            .mapped = !last || layout[index].linear_leaves,
            .joined = beside ? made : 0,
            .outputs = last ? cascade->policy.outputs : layout[index].features,
            .visits = paths,
        };
        made = stage->joined + stage->outputs;
        paths *= layout[index].gates + 1;
        if (paths > GT_MAX_PATHS) {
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

static int64_t gate_parameters(const gt_stage *stage) {
    return (int64_t)stage->tree.topology.gates * (1 + stage->tree.inputs);
}

static int64_t leaf_parameters(const gt_stage *stage) {
    int each = stage->mapped ? stage->biased + stage->tree.inputs : 1;
    return (int64_t)stage->tree.topology.leaves * stage->outputs * each;
}

gt_status gt_cascade_create(const gt_stage_layout *layout, int stage_count, int inputs, int actions,
                            float temperature, gt_arena *arena, gt_policy **policy,
                            gt_error *error) {
    gt_cascade *cascade = GT_NEW(arena, gt_cascade, 1);
    GT_TRY(gt_arena_check(arena, error));
    cascade->policy = (gt_policy){.kind = &gt_cascade_class, .inputs = inputs, .outputs = actions};
    cascade->stage_count = stage_count;
    GT_TRY(lay_out(cascade, layout, temperature, arena, error));

    int64_t count = 0;
    for (int index = 0; index < stage_count; index++) {
        const gt_stage *stage = &cascade->stages[index];
        count += gate_parameters(stage) + leaf_parameters(stage);
    }
    GT_TRY(gt_policy_allocate(&cascade->policy, count, arena, error));

    float *next = cascade->policy.parameters;
    for (int index = 0; index < stage_count; index++) {
        gt_stage *stage = &cascade->stages[index];
        stage->tree.gates = next;
        stage->leaves = next + gate_parameters(stage);
        next = stage->leaves + leaf_parameters(stage);
        gt_policy_mark_weights(&cascade->policy, gt_stage_gates(stage));
        gt_policy_mark_weights(&cascade->policy, gt_cascade_maps(cascade, index));
    }
    *policy = &cascade->policy;
    return GT_OK;
}

void gt_stage_distribution(const gt_stage *stage, int leaf, double *probabilities) {
    for (int action = 0; action < stage->outputs; action++) {
        probabilities[action] = stage->leaves[leaf * stage->outputs + action];
    }
    gt_softmax(probabilities, stage->outputs);
}

/* Weights keep a unit spread from the inputs to each margin and feature. Biases start at zero. */
static void randomize(gt_policy *policy, gt_random *random) {
    gt_cascade *cascade = (gt_cascade *)policy;
    for (int index = 0; index < cascade->stage_count; index++) {
        gt_stage *stage = &cascade->stages[index];
        float spread = 1 / sqrtf((float)stage->tree.inputs);
        int64_t first = stage->tree.gates - policy->parameters;
        int64_t end = first + gate_parameters(stage) + leaf_parameters(stage);
        for (int64_t i = first; i < end; i++) {
            bool is_action =
                index + 1 == cascade->stage_count && i >= first + gate_parameters(stage);
            float scale =
                (policy->is_weight[i] ? spread : (float)is_action) * (is_action ? 0.1F : 1);
            policy->parameters[i] = scale * gt_random_normal(random);
        }
    }
}

static void reorder(gt_policy *policy, const int *order) {
    gt_cascade *cascade = (gt_cascade *)policy;
    for (int index = 0; gt_cascade_reads_input(cascade, index); index++) {
        gt_affine_reorder(gt_stage_gates(&cascade->stages[index]), order);
        gt_affine_reorder(gt_cascade_maps(cascade, index), order);
    }
}

const gt_policy_class gt_cascade_class = {
    .name = "tree",
    .randomize = randomize,
    .to_rules = gt_cascade_to_rules,
    .to_json = gt_cascade_to_json,
    .reorder = reorder,
    .allocate = gt_cascade_allocate,
    .prepare = gt_cascade_prepare,
    .forward = gt_cascade_forward,
    .backward = gt_cascade_backward,
    .collect = gt_cascade_collect,
    .count_traffic = gt_cascade_count_traffic,
    .split_penalty = gt_cascade_split_penalty,
    .allocate_inference = gt_cascade_allocate_inference,
    .infer = gt_cascade_infer,
};
