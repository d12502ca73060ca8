/* Soft trees as boxes, with their weights as heat maps. */
#include "base/floats.h"
#include "clinical/follow.h"
#include "export/diagram_builder.h"
#include "policy/actor.h"
#include "policy/cascade/cascade.h"
#include "policy/cascade/to_rules.h"
#include "policy/recurrent/recurrent.h"

/* GCC 12 for Arm crashes on this loop if the maximum is a double. */
static float row_weight(gt_affine map, int input) {
    float weight = 0;
    for (int k = 0; k < map.outputs; k++) {
        weight = fmaxf(weight, fabsf(map.weights[k * (map.biased + map.inputs) + input]));
    }
    return weight;
}

/* One row an input, with the constant first, and one column for each output of the map. */
static void add_heat(gt_diagram_builder *builder, gt_box *box, gt_affine map,
                     const char *const *names) {
    const int width = map.biased + map.inputs;
    box->cells = GT_NEW(&builder->diagram->arena, double, GT_HEAT_ROWS *map.outputs);
    box->columns = map.outputs;
    for (int i = 0; box->cells && i < width && box->rows < GT_HEAT_ROWS; i++) {
        int heavier = 0;
        for (int other = 0; width > GT_HEAT_ROWS && other < width; other++) {
            heavier += row_weight(map, other) > row_weight(map, i);
        }
        if (heavier >= GT_HEAT_ROWS) {
            continue;
        }
        for (int k = 0; k < map.outputs; k++) {
            box->cells[box->rows * map.outputs + k] = map.weights[k * width + i];
        }
        box->hottest = fmax(box->hottest, row_weight(map, i));
        box->labels[box->rows++] = i < map.biased ? "(constant)" : names[i - map.biased];
    }
}

typedef struct {
    const gt_stage *stage;
    const double *traffic;
    const char *const *reads;  /* the names of its inputs */
    const char *const *writes; /* and of its outputs, where a leaf is linear */
} soft_tree;

static gt_box *draw_node(gt_diagram_builder *builder, const soft_tree *tree, int node) {
    const gt_stage *stage = tree->stage;
    const gt_topology *shape = &stage->tree.topology;
    const int leaf = node - shape->gates;
    gt_box *box = gt_diagram_add_box(builder, "", leaf < 0 ? 0 : tree->traffic[leaf]);
    if (leaf < 0) {
        box->text = "sum > 0\n";
        const int inputs = stage->tree.inputs;
        add_heat(builder, box,
                 (gt_affine){.inputs = inputs,
                             .outputs = 1,
                             .biased = true,
                             .weights = &stage->tree.gates[node * (1 + inputs)]},
                 tree->reads);
        box->children[0] = draw_node(builder, tree, shape->children[node].first);
        box->children[1] = draw_node(builder, tree, shape->children[node].second);
        box->share = box->children[0]->share + box->children[1]->share;
    } else if (tree->stage->mapped) {
        add_heat(builder, box, gt_stage_map(stage, leaf), tree->reads);
        box->headings = tree->writes;
        box->returns = tree->writes == builder->model->spaces.action_names;
    } else {
        double probabilities[GT_MAX_ACTIONS];
        gt_stage_distribution(stage, leaf, probabilities);
        box->action = gt_argmax(probabilities, stage->outputs);
        box->returns = true;
        const char *name = gt_diagram_action_label(builder, box->action);
        box->text = gt_arena_format(&builder->diagram->arena, "%sp = %.2f\n", name ? name : "",
                                    probabilities[box->action]);
    }
    return box;
}

gt_status gt_draw_cascade(gt_diagram_builder *builder, gt_mode mode, const gt_samples *states,
                          gt_error *error) {
    const gt_model *model = builder->model;
    const gt_cascade *cascade = (const gt_cascade *)model->policy;
    gt_arena *arena = &builder->diagram->arena;
    const char *const *names = gt_cascade_variables(model, arena);
    const gt_spaces wide = gt_definitions_widen_spaces(&model->definitions, &model->spaces, arena);
    gt_actor actor;
    GT_TRY(gt_actor_open(&actor, model, mode, 1, arena, error));
    for (int index = 0; states && index < states->count; index++) {
        gt_actor_act(&actor, 0, gt_sample_at(states, index), NULL);
    }
    soft_tree tree = {.reads = wide.observation_names};
    names += model->policy->inputs;
    for (int index = 0; index < cascade->stage_count; index++) {
        const bool last = index + 1 == cascade->stage_count;
        tree.stage = &cascade->stages[index];
        tree.traffic = gt_cascade_traffic(actor.scratch, index);
        if (index > 0 && !tree.stage->beside) {
            tree.reads = names - tree.stage->tree.inputs;
        }
        tree.writes = last ? model->spaces.action_names : names;
        gt_figure *figure = gt_diagram_add_figure(builder, last ? "Decision tree" : "Feature tree");
        if (figure) {
            figure->root = draw_node(builder, &tree, 0);
        }
        if (!last) {
            names += tree.stage->outputs;
        }
    }
    return GT_OK;
}

/* names: the history's, then the inputs'   traffic: [nodes] */
static gt_box *draw_recurrent_node(gt_diagram_builder *builder, const char *const *names,
                                   const double *traffic, int node) {
    const gt_model *model = builder->model;
    const gt_recurrent *tree = (const gt_recurrent *)model->policy;
    const gt_tree *gates = &tree->trees[GT_ACTION_TREE];
    const int leaf = node - gates->topology.gates;
    gt_box *box = gt_diagram_add_box(
        builder, tree->layout.conjunctive ? "every term > 0\n" : "sum > 0\n", traffic[node]);
    if (leaf < 0) {
        add_heat(builder, box,
                 (gt_affine){.inputs = gates->inputs,
                             .outputs = 1,
                             .biased = true,
                             .weights = &gates->gates[node * (1 + gates->inputs)]},
                 names);
        box->children[0] =
            draw_recurrent_node(builder, names, traffic, gates->topology.children[node].first);
        box->children[1] =
            draw_recurrent_node(builder, names, traffic, gates->topology.children[node].second);
        return box;
    }
    gt_text text = {0};
    double values[GT_MAX_ACTIONS];

    gt_leaf_values(&tree->tables[GT_LEAF_ACTIONS], leaf, values);
    for (int k = 0; model->spaces.continuous && k < model->spaces.action_count; k++) {
        values[k] = gt_model_unscale_action(model, k, values[k]);
    }
    gt_diagram_add_prediction(builder, values, box, &text);
    const gt_leaf_table *history = &tree->tables[GT_LEAF_HISTORY];
    if (history->tree == GT_ACTION_TREE) {
        gt_leaf_values(history, leaf, values);
        for (int unit = 0; unit < history->width; unit++) {
            gt_text_add(&text, "then %s = %.2f\n", names[unit], values[unit]);
        }
    }
    box->text = gt_diagram_keep_text(builder, &text);
    return box;
}

gt_status gt_draw_recurrent(gt_diagram_builder *builder, gt_mode mode, gt_traffic counted,
                            gt_error *error) {
    const gt_visits *visits = counted.visits;
    const gt_samples *states = counted.states;
    const gt_recurrent *tree = (const gt_recurrent *)builder->model->policy;
    const int units = tree->layout.units;
    const int nodes = tree->trees[GT_ACTION_TREE].topology.nodes;
    gt_arena *arena = &builder->diagram->arena;
    const char **names = GT_NEW(arena, const char *, units + tree->layout.inputs);
    double *traffic = GT_NEW(arena, double, nodes);
    gt_figure *figure = gt_diagram_add_figure(builder, "");
    gt_follower follower;
    GT_TRY(gt_arena_check(arena, error));
    if (visits) {
        const gt_inference_settings inference = {.mode = mode, .thresholds = GT_THRESHOLDS_NONE};
        GT_TRY(gt_follower_open(&follower, builder->model, visits, &inference, arena, error));
    }
    const int steps = states && !visits ? states->count : 0;
    if (steps > 0) {
        GT_TRY(
            gt_actor_open(&follower.actor, builder->model, mode, states->episodes, arena, error));
    }
    for (int index = 0; index < (visits ? visits->count : steps); index++) {
        if (visits) {
            gt_follow(&follower, &visits->visits[index]);
        } else {
            gt_diagram_follow(&follower.actor, states, index);
        }
        for (int node = 0; node < nodes; node++) {
            traffic[node] += gt_recurrent_reach(follower.actor.scratch)[node];
        }
    }
    for (int i = 0; i < units + tree->layout.inputs; i++) {
        if (i < units) {
            names[i] = gt_arena_format(arena, "history_%d", i + 1);
        } else {
            names[i] = builder->model->spaces.observation_names[i - units];
        }
    }
    GT_TRY(gt_arena_check(arena, error));
    figure->root = draw_recurrent_node(builder, names, traffic, 0);
    return GT_OK;
}
