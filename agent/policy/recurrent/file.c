/* A recurrent tree in the model file. docs/files.md has the format. */
#include "policy/json.h"
#include "policy/recurrent/class.h"

typedef struct {
    const char *name;
    float *values;
    int rows, columns;
} matrix;

enum { MOST_MATRICES = 2 + GT_LEAF_TABLES + 2 };

/* The parameters that belong to one tree, by name. Those without numbers are not stored. */
static int list_matrices(const gt_recurrent *tree, int index, matrix *list) {
    const char *const names[] = {"actions", "expected", "history"};
    const gt_tree *own = &tree->trees[index];
    const gt_topology *shape = &own->topology;
    const int mapped = index == gt_history_tree(tree) ? tree->map.outputs : 0;
    matrix all[MOST_MATRICES] = {
        {"gates", own->gates, shape->gates, 1 + own->inputs},
        {"offsets", tree->offsets[index], shape->gates,
         tree->layout.conjunctive * tree->layout.inputs},
        {"map", tree->map.weights, mapped, 1 + tree->map.inputs},
        {"diagonal", tree->diagonal, mapped && tree->diagonal ? shape->leaves : 0,
         tree->layout.units},
    };
    for (int i = 0; i < GT_LEAF_TABLES; i++) {
        const gt_leaf_table *table = &tree->tables[i];
        all[4 + i] =
            (matrix){names[i], table->raw, table->tree == index ? shape->leaves : 0, table->width};
    }
    int count = 0;
    for (int i = 0; i < MOST_MATRICES; i++) {
        list[count] = all[i];
        count += all[i].rows > 0 && all[i].columns > 0;
    }
    return count;
}

json_t *gt_recurrent_to_json(const gt_policy *policy) {
    const gt_recurrent *tree = (const gt_recurrent *)policy;
    const gt_recurrent_layout *layout = &tree->layout;
    json_t *trees = json_array();
    for (int index = 0; index < layout->tree_count; index++) {
        matrix list[MOST_MATRICES];
        const int count = list_matrices(tree, index, list);
        json_t *own =
            json_pack("{so}", "children", gt_children_to_json(&tree->trees[index].topology));
        for (const matrix *next = list; next < list + count; next++) {
            own = gt_json_merge(
                own, json_pack("{so}", next->name,
                               gt_matrix_to_json(next->values, next->rows, next->columns)));
        }
        trees = gt_json_append(trees, own);
    }
    return json_pack("{ss ss ss si si so}", "kind", policy->kind->name, "recurrence",
                     gt_choice_word(GT_RECURRENCES, (int)layout->recurrence).text, "gates",
                     gt_choice_word(GT_GATE_KINDS, layout->conjunctive).text, "units",
                     layout->units, "expected", layout->expected, "trees", trees);
}

gt_status gt_recurrent_from_json(const json_t *object, const gt_spaces *spaces, gt_arena *arena,
                                 gt_policy **policy, gt_error *error) {
    gt_recurrent_layout layout = {spaces->observation_count, spaces->action_count,
                                  .continuous = spaces->continuous};
    const json_t *trees = NULL;
    int recurrence = 0;
    int gates = 0;
    GT_TRY(gt_json_read_choice(object, "recurrence", GT_RECURRENCES, &recurrence, error));
    GT_TRY(gt_json_read_choice(object, "gates", GT_GATE_KINDS, &gates, error));
    GT_TRY(gt_json_read_int(object, "units", 0, GT_MAX_UNITS, &layout.units, error));
    GT_TRY(gt_json_read_int(object, "expected", 0, layout.inputs, &layout.expected, error));
    GT_TRY(gt_json_read_list(object, "trees", 1, 2, &trees, &layout.tree_count, error));
    layout.recurrence = (gt_recurrence)recurrence;
    layout.conjunctive = gates == GT_GATES_AND;
    for (int index = 0; index < layout.tree_count; index++) {
        GT_TRY(gt_children_from_json(json_array_get(trees, (size_t)index), arena,
                                     &layout.trees[index].gates, &layout.trees[index].children,
                                     error));
    }
    gt_recurrent *tree = NULL;
    GT_TRY(gt_recurrent_create(&layout, arena, &tree, error));
    for (int index = 0; index < layout.tree_count; index++) {
        matrix list[MOST_MATRICES];
        const int count = list_matrices(tree, index, list);
        for (const matrix *next = list; next < list + count; next++) {
            GT_TRY(gt_matrix_from_json(json_array_get(trees, (size_t)index), next->name,
                                       next->values, next->rows, next->columns, error));
        }
    }
    *policy = &tree->policy;
    return GT_OK;
}
