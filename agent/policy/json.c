#include "policy/json.h"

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
        pairs[gate] = (gt_children){.first = (int)first, .second = (int)second};
    }
    *children = pairs;
    return GT_OK;
}
