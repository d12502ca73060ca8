#include "policy/policy.h"

#include <string.h>

gt_status gt_policy_allocate(gt_policy *policy, int64_t parameter_count, gt_arena *arena,
                             gt_error *error) {
    if (parameter_count > GT_MAX_PARAMETERS) {
        return GT_REFUSE(error, "it has %lld parameters, and the limit is %d; make it smaller",
                         (long long)parameter_count, GT_MAX_PARAMETERS);
    }
    policy->parameter_count = (int)parameter_count;
    policy->parameters = GT_NEW(arena, float, parameter_count);
    policy->is_weight = GT_NEW(arena, bool, parameter_count);
    return gt_arena_check(arena, error);
}

void gt_policy_randomize_for_task(gt_policy *policy, gt_random *random) {
    policy->kind->randomize(policy, random);
    if (policy->kind->lengthen_memory) {
        policy->kind->lengthen_memory(policy);
    }
}

void gt_policy_mark_weights(gt_policy *policy, gt_affine map) {
    bool *is_weight = &policy->is_weight[map.weights - policy->parameters];
    for (int i = 0; i < gt_affine_size(map); i++) {
        const bool is_bias = map.biased && i % (1 + map.inputs) == 0;
        is_weight[i] = !is_bias;
    }
}

void gt_floats_reorder(float *values, int count, const int *order) {
    float before[GT_MAX_OBSERVATIONS];
    memcpy(before, values, (size_t)count * sizeof *values);
    for (int i = 0; i < count; i++) {
        values[i] = order[i] < 0 ? 0 : before[order[i]];
    }
}

void gt_affine_reorder(gt_affine map, const int *order) {
    gt_affine_reorder_last(map, map.inputs, order);
}

void gt_affine_reorder_last(gt_affine map, int count, const int *order) {
    const int width = (map.biased ? 1 : 0) + map.inputs;
    for (int row = 0; row < map.outputs; row++) {
        gt_floats_reorder(&map.weights[(row + 1) * width - count], count, order);
    }
}

void gt_affine_copy_rows(gt_affine to, gt_affine from) {
    const int bias = from.biased ? 1 : 0;
    for (int row = 0; row < from.outputs; row++) {
        memcpy(&to.weights[row * (bias + to.inputs)], &from.weights[row * (bias + from.inputs)],
               (size_t)(bias + from.inputs) * sizeof(float));
    }
}
