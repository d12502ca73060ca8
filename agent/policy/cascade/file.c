/* A cascade in the model file. docs/files.md has the format. */
#include "policy/cascade/class.h"
#include "policy/json.h"

/* How a stage's leaves are stored: under which key, and as a matrix of which shape. */
typedef struct {
    const char *key;
    int rows, columns;
} leaf_matrix;

static leaf_matrix leaf_matrix_of(const gt_stage *stage) {
    const int leaves = stage->tree.topology.leaves;
    if (!stage->mapped) {
        return (leaf_matrix){.key = "logits", .rows = leaves, .columns = stage->outputs};
    }
    const int biases = stage->biased ? 1 : 0;
    return (leaf_matrix){
        .key = "maps",
        .rows = leaves * stage->outputs,
        .columns = biases + stage->tree.inputs,
    };
}

static json_t *stage_to_json(const gt_stage *stage, bool is_last) {
    const gt_tree *tree = &stage->tree;
    const leaf_matrix matrix = leaf_matrix_of(stage);
    json_t *children = gt_children_to_json(&tree->topology);
    json_t *gates = gt_matrix_to_json(tree->gates, tree->topology.gates, 1 + tree->inputs);
    json_t *leaves = gt_matrix_to_json(stage->leaves, matrix.rows, matrix.columns);
    if (is_last) {
        return json_pack("{so so so}", "children", children, "gates", gates, matrix.key, leaves);
    }
    return json_pack("{sb sb si so so so}", "beside", stage->beside, "constants", stage->biased,
                     "features", stage->outputs, "children", children, "gates", gates, matrix.key,
                     leaves);
}

json_t *gt_cascade_to_json(const gt_policy *policy) {
    const gt_cascade *cascade = (const gt_cascade *)policy;
    json_t *trees = json_array();
    for (int index = 0; index < cascade->stage_count; index++) {
        const bool is_last = index + 1 == cascade->stage_count;
        trees = gt_json_append(trees, stage_to_json(&cascade->stages[index], is_last));
    }
    return json_pack("{ss sf so}", "kind", policy->kind->name, "temperature",
                     (double)cascade->stages[0].tree.temperature, "trees", trees);
}

/* Reads what only the trees before the last have. */
static gt_status read_feature_layout(const json_t *tree, gt_stage_layout *layout, gt_error *error) {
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
    const leaf_matrix matrix = leaf_matrix_of(stage);
    GT_TRY(gt_matrix_from_json(object, "gates", tree->gates, tree->topology.gates, 1 + tree->inputs,
                               error));
    return gt_matrix_from_json(object, matrix.key, stage->leaves, matrix.rows, matrix.columns,
                               error);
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
        const json_t *tree = json_array_get(trees, (size_t)index);
        gt_stage_layout *stage = &layout[index];
        GT_TRY(gt_children_from_json(tree, arena, &stage->gates, &stage->children, error));
        if (index + 1 < count) {
            GT_TRY(read_feature_layout(tree, stage, error));
        } else {
            stage->linear_leaves = spaces->continuous;
        }
    }
    GT_TRY(gt_cascade_create(layout, count, spaces->observation_count, spaces->action_count,
                             temperature, arena, policy, error));

    const gt_cascade *cascade = (const gt_cascade *)*policy;
    for (int index = 0; index < count; index++) {
        const json_t *tree = json_array_get(trees, (size_t)index);
        GT_TRY(read_parameters(tree, &cascade->stages[index], error));
    }
    return GT_OK;
}
