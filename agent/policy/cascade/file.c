/* A cascade in the model file. docs/files.md has the format. */
#include "policy/cascade/class.h"
#include "policy/json.h"

static json_t *stage_to_json(const gt_stage *stage, bool last) {
    const gt_tree *tree = &stage->tree;
    const gt_topology *shape = &tree->topology;
    json_t *children = gt_children_to_json(shape);
    json_t *gates = gt_matrix_to_json(tree->gates, shape->gates, 1 + tree->inputs);
    if (last) {
        return json_pack(
            "{so so so}", "children", children, "gates", gates, stage->mapped ? "maps" : "logits",
            stage->mapped
                ? gt_matrix_to_json(stage->leaves, shape->leaves * stage->outputs, 1 + tree->inputs)
                : gt_matrix_to_json(stage->leaves, shape->leaves, stage->outputs));
    }
    return json_pack("{sb sb si so so so}", "beside", stage->beside, "constants", stage->biased,
                     "features", stage->outputs, "children", children, "gates", gates, "maps",
                     gt_matrix_to_json(stage->leaves, shape->leaves * stage->outputs,
                                       stage->biased + tree->inputs));
}

json_t *gt_cascade_to_json(const gt_policy *policy) {
    const gt_cascade *cascade = (const gt_cascade *)policy;
    json_t *trees = json_array();
    for (int index = 0; index < cascade->stage_count; index++) {
        bool last = index + 1 == cascade->stage_count;
        trees = gt_json_append(trees, stage_to_json(&cascade->stages[index], last));
    }
    return json_pack("{ss sf so}", "kind", policy->kind->name, "temperature",
                     (double)cascade->stages[0].tree.temperature, "trees", trees);
}

static gt_status read_layout(const json_t *tree, bool last, gt_stage_layout *layout,
                             gt_arena *arena, gt_error *error) {
    GT_TRY(gt_children_from_json(tree, arena, &layout->gates, &layout->children, error));
    if (last) {
        return GT_OK;
    }
    const json_t *beside = json_object_get(tree, "beside");
    if (!json_is_boolean(beside)) {
        return GT_REFUSE(error, "\"beside\" must be true or false");
    }
    layout->beside = json_is_true(beside);
    layout->biased = json_is_true(json_object_get(tree, "constants"));
    return gt_json_read_int(tree, "features", 1, GT_MAX_FEATURES, &layout->features, error);
}

static gt_status read_parameters(const json_t *object, const gt_stage *stage, gt_error *error) {
    const gt_tree *tree = &stage->tree;
    int leaves = tree->topology.leaves;
    GT_TRY(gt_matrix_from_json(object, "gates", tree->gates, tree->topology.gates, 1 + tree->inputs,
                               error));
    return !stage->mapped
               ? gt_matrix_from_json(object, "logits", stage->leaves, leaves, stage->outputs, error)
               : gt_matrix_from_json(object, "maps", stage->leaves, leaves * stage->outputs,
                                     stage->biased + tree->inputs, error);
}

gt_status gt_cascade_from_json(const json_t *object, const gt_spaces *spaces, gt_arena *arena,
                               gt_policy **policy, gt_error *error) {
    float temperature = 0;
    GT_TRY(gt_json_read_float(object, "temperature", &temperature, error));
    if (temperature <= 0) {
        return GT_REFUSE(error, "\"temperature\" must be above 0");
    }
    const json_t *trees = NULL;
    int count = 0;
    GT_TRY(gt_json_read_list(object, "trees", 1, GT_MAX_TREES, &trees, &count, error));
    gt_stage_layout layout[GT_MAX_TREES] = {{0}};
    for (int index = 0; index < count; index++) {
        GT_TRY(read_layout(json_array_get(trees, (size_t)index), index + 1 == count, &layout[index],
                           arena, error));
    }
    layout[count - 1].linear_leaves = spaces->continuous;
    GT_TRY(gt_cascade_create(layout, count, spaces->observation_count, spaces->action_count,
                             temperature, arena, policy, error));
    for (int index = 0; index < count; index++) {
        GT_TRY(read_parameters(json_array_get(trees, (size_t)index),
                               &((gt_cascade *)*policy)->stages[index], error));
    }
    return GT_OK;
}
