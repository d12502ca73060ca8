/* A recurrent tree in the model file. docs/files.md has the format. */
#include "policy/json.h"
#include "policy/recurrent/class.h"

static const char *const TABLE_NAMES[GT_LEAF_TABLES] = {
    [GT_LEAF_ACTIONS] = "actions",
    [GT_LEAF_EXPECTED] = "expected",
    [GT_LEAF_HISTORY] = "history",
};

typedef struct {
    const char *name;
    float *values;
    int rows, columns;
} named_matrix;

/* The parameters of one tree: its gates, offsets, map, diagonal and slopes, and its leaf tables.
 * Writing and reading both go by this list. */
typedef struct {
    int count;
    named_matrix items[5 + GT_LEAF_TABLES];
} matrix_list;

/* A matrix without numbers is not stored. */
static void add_matrix(matrix_list *list, const char *name, float *values, int rows, int columns) {
    if (rows > 0 && columns > 0) {
        list->items[list->count++] =
            (named_matrix){.name = name, .values = values, .rows = rows, .columns = columns};
    }
}

static matrix_list list_matrices(const gt_recurrent *recurrent, int index) {
    const gt_recurrent_layout *layout = &recurrent->layout;
    const gt_tree *tree = &recurrent->trees[index];
    const gt_topology *shape = &tree->topology;
    matrix_list list = {0};
    add_matrix(&list, "gates", tree->gates, shape->gates, 1 + tree->inputs);
    if (layout->conjunctive) {
        add_matrix(&list, "offsets", recurrent->offsets[index], shape->gates, layout->inputs);
    }
    if (index == gt_history_tree(recurrent)) {
        const gt_affine *map = &recurrent->map;
        add_matrix(&list, "map", map->weights, map->outputs, 1 + map->inputs);
        if (recurrent->diagonal) {
            add_matrix(&list, "diagonal", recurrent->diagonal, shape->leaves, layout->units);
        }
    }
    if (index == GT_ACTION_TREE && recurrent->slopes) {
        add_matrix(&list, "slopes", recurrent->slopes, 1, layout->expected);
    }
    for (int i = 0; i < GT_LEAF_TABLES; i++) {
        const gt_leaf_table *table = &recurrent->tables[i];
        if (table->tree == index) {
            add_matrix(&list, TABLE_NAMES[i], table->raw, shape->leaves, table->width);
        }
    }
    return list;
}

static json_t *tree_to_json(const gt_recurrent *recurrent, int index) {
    json_t *object =
        json_pack("{so}", "children", gt_children_to_json(&recurrent->trees[index].topology));
    const matrix_list list = list_matrices(recurrent, index);
    for (int i = 0; i < list.count; i++) {
        const named_matrix *matrix = &list.items[i];
        json_t *rows = gt_matrix_to_json(matrix->values, matrix->rows, matrix->columns);
        object = gt_json_merge(object, json_pack("{so}", matrix->name, rows));
    }
    return object;
}

json_t *gt_recurrent_to_json(const gt_policy *policy) {
    const gt_recurrent *recurrent = (const gt_recurrent *)policy;
    const gt_recurrent_layout *layout = &recurrent->layout;
    json_t *trees = json_array();
    for (int index = 0; index < layout->tree_count; index++) {
        trees = gt_json_append(trees, tree_to_json(recurrent, index));
    }
    const int gate_kind = layout->conjunctive ? GT_GATES_AND : GT_GATES_OBLIQUE;
    json_t *object = json_pack("{ss ss ss si si so}", "kind", policy->kind->name, "recurrence",
                               gt_choice_word(GT_RECURRENCES, (int)layout->recurrence).text,
                               "gates", gt_choice_word(GT_GATE_KINDS, gate_kind).text, "units",
                               layout->units, "expected", layout->expected, "trees", trees);
    if (layout->forecasts_change) {
        object = gt_json_merge(object, json_pack("{ss}", "forecast", "change"));
    }
    return object;
}

static gt_status read_layout(const json_t *object, const gt_spaces *spaces, gt_arena *arena,
                             gt_recurrent_layout *layout, gt_error *error) {
    int recurrence = 0;
    int gate_kind = 0;
    GT_TRY(gt_json_read_choice(object, "recurrence", GT_RECURRENCES, &recurrence, error));
    GT_TRY(gt_json_read_choice(object, "gates", GT_GATE_KINDS, &gate_kind, error));
    int forecast = GT_FORECAST_VALUE;
    if (json_object_get(object, "forecast")) {
        GT_TRY(gt_json_read_choice(object, "forecast", GT_FORECASTS, &forecast, error));
    }
    *layout = (gt_recurrent_layout){
        .forecasts_change = forecast == GT_FORECAST_CHANGE,
        .inputs = spaces->observation_count,
        .outputs = spaces->action_count,
        .recurrence = (gt_recurrence)recurrence,
        .continuous = spaces->continuous,
        .conjunctive = gate_kind == GT_GATES_AND,
    };
    const json_t *trees = NULL;
    GT_TRY(gt_json_read_int(object, "units", 0, GT_MAX_UNITS, &layout->units, error));
    GT_TRY(gt_json_read_int(object, "expected", 0, layout->inputs, &layout->expected, error));
    GT_TRY(gt_json_read_list(object, "trees", 1, GT_MAX_RECURRENT_TREES, &trees,
                             &layout->tree_count, error));
    for (int index = 0; index < layout->tree_count; index++) {
        GT_TRY(gt_children_from_json(json_array_get(trees, (size_t)index), arena,
                                     &layout->trees[index].gates, &layout->trees[index].children,
                                     error));
    }
    return GT_OK;
}

static gt_status read_parameters(const json_t *tree, const gt_recurrent *recurrent, int index,
                                 gt_error *error) {
    const matrix_list list = list_matrices(recurrent, index);
    for (int i = 0; i < list.count; i++) {
        const named_matrix *matrix = &list.items[i];
        GT_TRY(gt_matrix_from_json(tree, matrix->name, matrix->values, matrix->rows,
                                   matrix->columns, error));
    }
    return GT_OK;
}

gt_status gt_recurrent_from_json(const json_t *object, const gt_spaces *spaces, gt_arena *arena,
                                 gt_policy **policy, gt_error *error) {
    gt_recurrent_layout layout;
    gt_recurrent *recurrent = NULL;
    GT_TRY(read_layout(object, spaces, arena, &layout, error));
    GT_TRY(gt_recurrent_create(&layout, arena, &recurrent, error));
    const json_t *trees = json_object_get(object, "trees");
    for (int index = 0; index < layout.tree_count; index++) {
        GT_TRY(read_parameters(json_array_get(trees, (size_t)index), recurrent, index, error));
    }
    *policy = &recurrent->policy;
    return GT_OK;
}
