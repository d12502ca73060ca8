#include "policy/policy.h"

#include "policy/cascade.h"
#include "policy/mlp.h"
#include "policy/rules.h"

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

void gt_policy_mark_weights(gt_policy *policy, gt_affine map) {
    bool *is_weight = &policy->is_weight[map.weights - policy->parameters];
    for (int i = 0; i < map.outputs * (map.biased + map.inputs); i++) {
        is_weight[i] = !map.biased || i % (1 + map.inputs) != 0;
    }
}

void gt_affine_reorder(gt_affine map, const int *order) {
    for (int row = 0; row < map.outputs; row++) {
        float *weights = &map.weights[row * (map.biased + map.inputs) + map.biased];
        float before[GT_MAX_OBSERVATIONS];
        memcpy(before, weights, (size_t)map.inputs * sizeof *weights);
        for (int i = 0; i < map.inputs; i++) {
            weights[i] = before[order[i]];
        }
    }
}

gt_status gt_policy_from_json(const json_t *object, const gt_spaces *spaces, gt_arena *arena,
                              gt_policy **policy, gt_error *error) {
    const int inputs = spaces->observation_count;
    const int actions = spaces->action_count;
    int kind = 0;
    GT_TRY(gt_json_read_choice(object, "kind", "tree|mlp|rules", &kind, error));
    return kind == 0   ? gt_cascade_from_json(object, inputs, actions, arena, policy, error)
           : kind == 1 ? gt_mlp_from_json(object, inputs, actions, arena, policy, error)
                       : gt_rules_from_json(object, spaces, arena, policy, error);
}

json_t *gt_matrix_to_json(const float *values, int rows, int columns) {
    json_t *list = json_array();
    for (int row = 0; row < rows; row++) {
        list = gt_json_append(list, gt_json_floats(&values[row * columns], columns));
    }
    return list;
}

gt_status gt_matrix_from_json(const json_t *object, const char *name, float *values, int rows,
                              int columns, gt_error *error) {
    const json_t *list = NULL;
    GT_TRY(gt_json_read_list(object, name, rows, rows, &list, &rows, error));
    for (int row = 0; row < rows; row++) {
        GT_TRY(gt_json_read_floats(json_array_get(list, (size_t)row), name, &values[row * columns],
                                   columns, error));
    }
    return GT_OK;
}
