#include "policy/policy.h"

#include "policy/cascade/cascade.h"
#include "policy/network/lstm.h"
#include "policy/network/mlp.h"
#include "policy/recurrent/recurrent.h"
#include "policy/rules_policy.h"
#include "rules/rules.h"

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
    for (int i = 0; i < gt_affine_size(map); i++) {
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
    gt_status (*const readers[])(const json_t *, const gt_spaces *, gt_arena *, gt_policy **,
                                 gt_error *) = {gt_cascade_from_json, gt_mlp_from_json,
                                                gt_rules_from_json, gt_recurrent_from_json,
                                                gt_lstm_from_json};
    int kind = 0;
    GT_TRY(gt_json_read_choice(object, "kind", "tree|mlp|rules|recurrent|lstm", &kind, error));
    return readers[kind](object, spaces, arena, policy, error);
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

json_t *gt_children_to_json(const gt_topology *shape) {
    json_t *children = json_array();
    for (int gate = 0; gate < shape->gates; gate++) {
        gt_children pair = shape->children[gate];
        children = gt_json_append(children, json_pack("[ii]", pair.first, pair.second));
    }
    return children;
}

gt_status gt_children_from_json(const json_t *object, gt_arena *arena, int *gates,
                                const gt_children **children, gt_error *error) {
    const json_t *list = NULL;
    GT_TRY(gt_json_read_list(object, "children", 0, GT_MAX_GATES, &list, gates, error));
    gt_children *pairs = GT_NEW(arena, gt_children, *gates);
    GT_TRY(gt_arena_check(arena, error));
    for (int gate = 0; gate < *gates; gate++) {
        json_int_t first = 0;
        json_int_t second = 0;
        if (json_unpack(json_array_get(list, (size_t)gate), "[II!]", &first, &second) != 0 ||
            first != (int)first || second != (int)second) {
            return GT_REFUSE(error, "\"children\" must hold pairs of node numbers");
        }
        pairs[gate] = (gt_children){(int)first, (int)second};
    }
    *children = pairs;
    return GT_OK;
}
