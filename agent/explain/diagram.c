#include "explain/diagram.h"

#include "base/floats.h"
#include "base/source.h"
#include "policy/cascade.h"
#include "policy/follow.h"
#include "policy/recurrent.h"
#include "policy/rules.h"
#include "policy/spec.h"

#include <string.h>

enum { BREAK_AFTER = 30, LISTED_ACTIONS = 5 };

typedef struct {
    gt_diagram *diagram;
    const gt_model *model;
    double steps; /* NaN with no states */
    gt_figure **last;
    gt_box spare; /* stands in when memory runs out */
    gt_profile profile;
} drafter;

static gt_box *new_box(drafter *state, const char *text, double visits) {
    gt_box *box = GT_NEW(&state->diagram->arena, gt_box, 1);
    box = box ? box : &state->spare;
    *box = (gt_box){.text = text, .action = -1, .share = visits / state->steps};
    return box;
}

static gt_figure *add_figure(drafter *state, const char *title) {
    gt_figure *figure = GT_NEW(&state->diagram->arena, gt_figure, 1);
    if (figure) {
        figure->title = title;
        *state->last = figure;
        state->last = &figure->next;
    }
    return figure;
}

static const char *action_text(drafter *state, int index) {
    const gt_spaces *spaces = &state->model->spaces;
    const char *name = spaces->action_names[index];
    double number = 0;
    return gt_arena_format(&state->diagram->arena, "%s%s\n",
                           gt_parse_number(name, &number) ? "action " : "", name);
}

/* values: the probabilities, or the amount. It lists the likeliest actions. */
static void add_prediction(const drafter *state, const double *values, gt_box *box, gt_text *text) {
    const gt_spaces *spaces = &state->model->spaces;
    box->action = spaces->continuous ? -1 : gt_argmax(values, spaces->action_count);
    box->returns = true;
    for (int k = spaces->action_count == 2; k < spaces->action_count; k++) {
        double number = 0;
        if (spaces->action_count <= LISTED_ACTIONS || k == box->action ||
            values[k] >= 1.0 / LISTED_ACTIONS / 2) {
            gt_text_add(text, "%s",
                        gt_parse_number(spaces->action_names[k], &number) ? "action " : "");
            gt_text_add_comment(text, spaces->action_names[k]);
            gt_text_add(text, spaces->continuous ? " = %.4g\n" : ": %.3g%%\n",
                        spaces->continuous ? values[k] : 100 * values[k]);
        }
    }
}

/* Takes over `text`, and breaks its long lines before a term. */
static const char *keep_wrapped(drafter *state, gt_text *text) {
    gt_text wrapped = {.failed = text->failed};
    for (size_t at = 0, line = 0; at < text->length; at++) {
        const char *here = &text->data[at];
        bool breaks = (strncmp(here, " + ", 3) == 0 || strncmp(here, " - ", 3) == 0) &&
                      at - line > BREAK_AFTER;
        /* The indent is of no-break spaces, which SVG and Graphviz keep. */
        gt_text_add(&wrapped, "%s%c", breaks ? "\n\xc2\xa0\xc2\xa0\xc2\xa0\xc2\xa0" : "", *here);
        line = breaks || *here == '\n' ? at : line;
    }
    const char *kept = gt_arena_copy(&state->diagram->arena, wrapped.data);
    state->diagram->arena.failed |= wrapped.failed;
    gt_text_free(&wrapped);
    gt_text_free(text);
    return kept;
}

static gt_box *draw_list(drafter *state, int list, double visits);

static gt_box *draw_test(drafter *state, int at) {
    const gt_rules *rules = (const gt_rules *)state->model->policy;
    const gt_statement *statement = &rules->statements[at];
    const double visits = state->profile.visits[at];
    gt_text text = {0};
    gt_print_test(&(gt_printer){rules, NULL, rules->names, false, &text}, statement);
    gt_text_add(&text, "\n");
    gt_box *box = new_box(state, keep_wrapped(state, &text), visits);
    box->children[0] = draw_list(state, statement->then, state->profile.passes[at]);
    box->children[1] = draw_list(state, statement->otherwise, visits - state->profile.passes[at]);
    /* What follows an `if` is where all of its open ends meet, so it is a figure of its own. */
    gt_figure *after = statement->next == GT_NONE ? NULL : add_figure(state, "Then");
    if (after) {
        after->root = draw_list(state, statement->next, state->profile.visits[statement->next]);
    }
    return box;
}

static gt_box *draw_prediction(drafter *state, const gt_statement *statement, double visits) {
    const gt_rules *rules = (const gt_rules *)state->model->policy;
    double values[GT_MAX_ACTIONS] = {0};
    for (int k = 0; k < statement->value.count; k++) {
        values[k] = rules->terms[statement->value.first + k].weight;
    }
    gt_text text = {0};
    gt_box *box = new_box(state, "", visits);
    add_prediction(state, values, box, &text);
    bool read[GT_MAX_VARIABLES];
    gt_rules_find_reads(rules, read);
    if (read[0]) {
        gt_text_add(&text, "then %s %d\n", rules->names[0], statement->action);
    }
    box->text = keep_wrapped(state, &text);
    return box;
}

static gt_box *draw_amounts(drafter *state, const gt_statement *statement, double visits) {
    const gt_rules *rules = (const gt_rules *)state->model->policy;
    gt_text text = {0};
    for (int k = 0; k < rules->policy.outputs; k++) {
        gt_text_add_comment(&text, state->model->spaces.action_names[k]);
        gt_text_add(&text, " = ");
        gt_print_amount(&(gt_printer){rules, NULL, rules->names, false, &text},
                        &rules->amounts[statement->amount + k], true);
        gt_text_add(&text, "\n");
    }
    gt_box *box = new_box(state, keep_wrapped(state, &text), visits);
    box->returns = true;
    return box;
}

static gt_box *draw_list(drafter *state, int list, double visits) {
    const gt_rules *rules = (const gt_rules *)state->model->policy;
    const gt_statement *all = rules->statements;
    if (list == GT_NONE) {
        return new_box(state, "go on\n", visits);
    }
    if (all[list].kind == GT_IF) {
        return draw_test(state, list);
    }
    if (all[list].kind == GT_RETURN && rules->amounts) {
        return draw_amounts(state, &all[list], visits);
    }
    if (all[list].kind == GT_RETURN && rules->policy.memory > 0) {
        return draw_prediction(state, &all[list], visits);
    }
    if (all[list].kind == GT_RETURN) {
        gt_box *box =
            new_box(state, action_text(state, all[list].action - rules->action_start), visits);
        box->action = all[list].action - rules->action_start;
        box->returns = true;
        return box;
    }
    gt_text text = {0};
    for (; list != GT_NONE && all[list].kind == GT_ASSIGN; list = all[list].next) {
        gt_text_add(&text, "%s = ", rules->names[all[list].target]);
        gt_print_sum(&(gt_printer){rules, NULL, rules->names, false, &text}, all[list].value);
        gt_text_add(&text, "\n");
    }
    gt_box *box = new_box(state, keep_wrapped(state, &text), visits);
    box->children[0] = list == GT_NONE ? NULL : draw_list(state, list, visits);
    return box;
}

static gt_status draw_rules(drafter *state, gt_traffic traffic, gt_error *error) {
    const gt_rules *rules = (const gt_rules *)state->model->policy;
    GT_TRY(gt_profile_init(&state->profile, rules, &state->diagram->arena, error));
    for (int index = 0; traffic.states && index < traffic.states->count; index++) {
        float action[GT_MAX_ACTIONS];
        gt_rules_act(rules, gt_sample_at(traffic.states, index), &state->profile, action);
    }
    gt_follower follower;
    GT_TRY(traffic.visits ? gt_follower_open(&follower, state->model, traffic.visits, NULL,
                                             &state->diagram->arena, error)
                          : GT_OK);
    for (int index = 0; traffic.visits && index < traffic.visits->count; index++) {
        double values[GT_MAX_VARIABLES];
        gt_follow(&follower, &traffic.visits->visits[index]);
        memcpy(values, follower.reader.x - rules->policy.memory,
               (size_t)(rules->policy.memory + rules->policy.inputs) * sizeof *values);
        gt_rules_run(rules, values, &state->profile);
    }
    gt_figure *figure = add_figure(state, "");
    if (figure) {
        figure->root = draw_list(state, rules->first, state->steps);
        figure->title = figure->next ? "First" : "";
    }
    return GT_OK;
}

static double row_weight(gt_affine map, int input) {
    double weight = 0;
    for (int k = 0; k < map.outputs; k++) {
        weight = fmax(weight, fabsf(map.weights[k * (map.biased + map.inputs) + input]));
    }
    return weight;
}

/* One row an input, with the constant first, and one column for each output of the map. */
static void add_heat(drafter *state, gt_box *box, gt_affine map, const char *const *names) {
    const int width = map.biased + map.inputs;
    box->cells = GT_NEW(&state->diagram->arena, double, GT_HEAT_ROWS *map.outputs);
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
    const char *const *reads, *const *writes; /* of a leaf that is a map */
} soft_tree;

static gt_box *draw_node(drafter *state, const soft_tree *own, int node) {
    const gt_stage *stage = own->stage;
    const gt_topology *shape = &stage->tree.topology;
    const int leaf = node - shape->gates;
    gt_box *box = new_box(state, leaf < 0 ? "sum > 0\n" : "", leaf < 0 ? 0 : own->traffic[leaf]);
    if (leaf < 0) {
        const int inputs = stage->tree.inputs;
        add_heat(state, box, (gt_affine){inputs, 1, true, &stage->tree.gates[node * (1 + inputs)]},
                 own->reads);
        box->children[0] = draw_node(state, own, shape->children[node].first);
        box->children[1] = draw_node(state, own, shape->children[node].second);
        box->share = box->children[0]->share + box->children[1]->share;
    } else if (own->stage->mapped) {
        add_heat(state, box, gt_stage_map(stage, leaf), own->reads);
        box->headings = own->writes;
        box->returns = own->writes == state->model->spaces.action_names;
    } else {
        double probabilities[GT_MAX_ACTIONS];
        gt_stage_distribution(stage, leaf, probabilities);
        box->action = gt_argmax(probabilities, stage->outputs);
        box->returns = true;
        const char *name = action_text(state, box->action);
        box->text = gt_arena_format(&state->diagram->arena, "%sp = %.2f\n", name ? name : "",
                                    probabilities[box->action]);
    }
    return box;
}

static gt_status draw_cascade(drafter *state, gt_mode mode, const gt_samples *states,
                              gt_error *error) {
    const gt_model *model = state->model;
    const gt_cascade *cascade = (const gt_cascade *)model->policy;
    gt_arena *arena = &state->diagram->arena;
    const char *const *names = gt_cascade_variables(model, arena);
    gt_reader reader;
    GT_TRY(gt_reader_open(&reader, model, mode, arena, error));
    for (int index = 0; states && index < states->count; index++) {
        gt_reader_act(&reader, gt_sample_at(states, index));
    }
    soft_tree own = {.reads = model->spaces.observation_names};
    names += model->policy->inputs;
    for (int index = 0; index < cascade->stage_count; index++) {
        const bool last = index + 1 == cascade->stage_count;
        own.stage = &cascade->stages[index];
        own.traffic = gt_cascade_traffic(reader.scratch, index);
        own.reads = index > 0 && !own.stage->beside ? names - own.stage->tree.inputs : own.reads;
        own.writes = last ? model->spaces.action_names : names;
        gt_figure *figure = add_figure(state, last ? "Decision tree" : "Feature tree");
        if (figure) {
            figure->root = draw_node(state, &own, 0);
        }
        names += last ? 0 : own.stage->outputs;
    }
    return GT_OK;
}

/* names: the history's, then the inputs'   traffic: [nodes] */
static gt_box *draw_recurrent_node(drafter *state, const char *const *names, const double *traffic,
                                   int node) {
    const gt_model *model = state->model;
    const gt_recurrent *tree = (const gt_recurrent *)model->policy;
    const gt_tree *gates = &tree->trees[GT_ACTION_TREE];
    const int leaf = node - gates->topology.gates;
    gt_box *box =
        new_box(state, tree->layout.conjunctive ? "every term > 0\n" : "sum > 0\n", traffic[node]);
    if (leaf < 0) {
        add_heat(state, box,
                 (gt_affine){gates->inputs, 1, true, &gates->gates[node * (1 + gates->inputs)]},
                 names);
        box->children[0] =
            draw_recurrent_node(state, names, traffic, gates->topology.children[node].first);
        box->children[1] =
            draw_recurrent_node(state, names, traffic, gates->topology.children[node].second);
        return box;
    }
    gt_text text = {0};
    double values[GT_MAX_ACTIONS];

    gt_leaf_values(&tree->tables[GT_LEAF_ACTIONS], leaf, values);
    *values = model->spaces.continuous ? gt_model_amount(model, 0, *values) : *values;
    add_prediction(state, values, box, &text);
    const gt_leaf_table *history = &tree->tables[GT_LEAF_HISTORY];
    if (history->tree == GT_ACTION_TREE) {
        gt_leaf_values(history, leaf, values);
        for (int unit = 0; unit < history->width; unit++) {
            gt_text_add(&text, "then %s = %.2f\n", names[unit], values[unit]);
        }
    }
    box->text = keep_wrapped(state, &text);
    return box;
}

static gt_status draw_recurrent(drafter *state, gt_mode mode, const gt_visits *visits,
                                gt_error *error) {
    const gt_recurrent *tree = (const gt_recurrent *)state->model->policy;
    const int units = tree->layout.units;
    const int nodes = tree->trees[GT_ACTION_TREE].topology.nodes;
    gt_arena *arena = &state->diagram->arena;
    const char **names = GT_NEW(arena, const char *, units + tree->layout.inputs);
    double *traffic = GT_NEW(arena, double, nodes);
    gt_figure *figure = add_figure(state, "");
    gt_follower follower;
    GT_TRY(gt_arena_check(arena, error));
    GT_TRY(visits ? gt_follower_open(&follower, state->model, visits,
                                     &(gt_settings){.mode = mode, .thresholds = -1}, arena, error)
                  : GT_OK);
    for (int index = 0; visits && index < visits->count; index++) {
        gt_follow(&follower, &visits->visits[index]);
        for (int node = 0; node < nodes; node++) {
            traffic[node] += gt_recurrent_reach(follower.reader.scratch)[node];
        }
    }
    for (int i = 0; i < units + tree->layout.inputs; i++) {
        names[i] = i < units ? gt_arena_format(arena, "history_%d", i + 1)
                             : state->model->spaces.observation_names[i - units];
    }
    GT_TRY(gt_arena_check(arena, error));
    figure->root = draw_recurrent_node(state, names, traffic, 0);
    return GT_OK;
}

gt_status gt_diagram_build(gt_diagram *diagram, const gt_model *model, gt_mode mode,
                           gt_traffic traffic, gt_error *error) {
    const gt_policy_class *kind = model->policy->kind;
    const bool hard = kind == &gt_rules_class;
    if (!hard && kind != &gt_cascade_class && kind != &gt_recurrent_class) {
        return GT_REFUSE(error, "a network has no tree to draw; make one with `glasstree harden`");
    }
    const int steps = traffic.visits   ? traffic.visits->count
                      : traffic.states ? traffic.states->count
                                       : 0;
    drafter state = {diagram, model, steps > 0 ? (double)steps : NAN, &diagram->figures};
    GT_TRY(hard                        ? draw_rules(&state, traffic, error)
           : kind == &gt_cascade_class ? draw_cascade(&state, mode, traffic.states, error)
                                       : draw_recurrent(&state, mode, traffic.visits, error));

    gt_text text = {0};
    const char *subject = model->schema ? model->schema->action : model->env;
    gt_text_add(&text, "%s%s", subject ? subject : "", subject ? ": " : "");
    gt_policy_name(model->policy, &text);
    diagram->title = keep_wrapped(&state, &text);
    gt_text_add(&text, "%s",
                hard ? "" : "Weights apply to normalised inputs: red adds, blue subtracts. ");
    gt_text_add(&text,
                steps > 0 ? "Branches show their share of %d %s." : "No%.0d %s were counted.",
                steps, model->schema ? "visits" : "steps");
    diagram->caption = keep_wrapped(&state, &text);
    return gt_arena_check(&diagram->arena, error);
}

gt_word gt_box_colour(const gt_box *box) {
    static const gt_word ACTIONS[] = {{"#cfe5f7"}, {"#fde0b8"}, {"#cdebd4"}, {"#efd3e8"},
                                      {"#f7f1b5"}, {"#f6cfc4"}, {"#d9d4f5"}, {"#c8ecec"}};
    return box->action >= 0   ? ACTIONS[box->action % GT_COUNT(ACTIONS)]
           : box->children[1] ? (gt_word){"#ffffff"}
                              : (gt_word){"#f1f3f5"};
}

gt_word gt_cell_colour(const gt_box *box, double value) {
    const double heat = box->hottest > 0 ? fabs(value) / box->hottest : 0;
    const int red[] = {235, 110, 90};
    const int blue[] = {95, 155, 220};
    const int *full = value > 0 ? red : blue;
    gt_word colour;
    gt_format(colour.text, sizeof colour.text, "#%02x%02x%02x", 255 - (int)(heat * (255 - full[0])),
              255 - (int)(heat * (255 - full[1])), 255 - (int)(heat * (255 - full[2])));
    return colour;
}

gt_word gt_branch_label(const gt_box *parent, int side) {
    const double percent = 100 * parent->children[side]->share;
    gt_word label = {""};
    if (parent->children[1]) {
        gt_format(label.text, sizeof label.text,
                  isnan(percent)                 ? "%s"
                  : percent > 0 && percent < 0.5 ? "%s <1%%"
                                                 : "%s %.0f%%",
                  side ? "no" : "yes", percent);
    }
    return label;
}

void gt_text_add_xml(gt_text *text, const char *words, size_t length) {
    for (const char *at = words; *at && (size_t)(at - words) < length; at++) {
        if (strchr("&<>\"'\\", *at)) {
            gt_text_add(text, "&#%d;", *at);
        } else {
            gt_text_add_bytes(text, (unsigned char)*at < ' ' ? " " : at, 1);
        }
    }
}
