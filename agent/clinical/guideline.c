#include "clinical/guideline.h"

#include "base/floats.h"
#include "policy/recurrent/recurrent.h"
#include "policy/rules_policy.h"
#include "rules/evaluate.h"
#include "rules/pieces.h"
#include "table/table.h"

/* A gate's logit at one standard deviation, or one category, from its threshold. */
static const double SHARPNESS = 4;
/* What a leaf puts, before the tanh, in the history unit of its next state. */
static const float ACTIVE_UNIT = 2;
/* Added to each probability, so that no action starts out impossible. */
static const double PROBABILITY_FLOOR = 0.02;
/* An == on a number holds within this many standard deviations. */
static const double EQUALITY_RADIUS = 0.25;
/* A continuous action starts no closer than this to the ends of its tanh. */
static const double MAX_TANH = 0.99;

/* A gate over the model's normalised inputs. */
typedef struct {
    double bias;
    double history[GT_MAX_UNITS];
    double *weights; /* [the model's inputs] */
} gate_row;

typedef struct {
    const gt_model *guideline, *model;
    const gt_rules *rules;
    const char *name;
    gt_arena *arena;
    gt_error *error;
    gt_path_walker walker;
    double *margin; /* [1 + arguments]: the present condition, which holds above 0 */

    int highest_state;
    int gates, leaves;
    int *next_node;                               /* where the next gate's or leaf's number goes */
    gt_children children[GT_MAX_RECURRENT_GATES]; /* leaf l is ~l until all gates are counted */
    gate_row *rows;                               /* [GT_MAX_RECURRENT_GATES] */
    const gt_leaf *rule_leaves[GT_MAX_RECURRENT_GATES + 1];
} tree_builder;

static gt_status refuse_line(const tree_builder *builder, const gt_statement *statement,
                             const char *cause) {
    return GT_REFUSE(builder->error, "%s:%d: this line %s", builder->name, statement->line, cause);
}

/* Whether an input of the model comes from the same column, in the same way, as an argument. */
static bool input_matches(const tree_builder *builder, int argument, int input) {
    if (argument < builder->rules->memory) {
        return false;
    }
    const gt_schema *from = builder->guideline->schema;
    const gt_schema *to = builder->model->schema;
    const gt_input wanted = from->inputs[argument - builder->rules->memory];
    const gt_input found = to->inputs[input];
    if (wanted.kind != found.kind) {
        return false;
    }
    if (wanted.column < 0 || found.column < 0) {
        return wanted.column == found.column;
    }
    return gt_compare_names(from->columns[wanted.column].name, to->columns[found.column].name) == 0;
}

/* The logit that stands for the outcome of a condition on one argument, at that value. */
static double logit_at(const tree_builder *builder, int argument, gt_comparison comparison,
                       double value) {
    const double margin = builder->margin[1 + argument] * value + builder->margin[0];
    bool holds = margin > 0 && comparison != GT_EQUAL;
    if (margin == 0) {
        holds = gt_compare(0, comparison, 0);
    }
    return holds ? SHARPNESS : -SHARPNESS;
}

/* Only a column of 0s and 1s has the variance mean * (1 - mean). */
static bool is_binary(const gt_model *model, int input) {
    const float mean = model->mean[input];
    return fabsf(mean * (1 - mean) / model->scale[input] / model->scale[input] - 1) < 1e-3;
}

/* A condition on just the state, one category or one flag has an outcome for each of its values,
 * which the indicators can give exactly. Returns false for any other condition. */
static bool fill_tabular_gate(const tree_builder *builder, gt_comparison comparison,
                              gate_row *row) {
    const gt_model *model = builder->model;
    int argument = 0;
    int argument_count = 0;
    for (int i = 0; i < gt_rules_argument_count(builder->rules); i++) {
        if (builder->margin[1 + i] != 0) {
            argument = i;
            argument_count++;
        }
    }
    if (argument_count > 1) {
        return false;
    }
    const double logit_at_zero = logit_at(builder, argument, comparison, 0);
    row->bias = logit_at_zero;
    if (argument_count == 0 || argument < builder->rules->memory) {
        for (int unit = 0; unit < builder->highest_state; unit++) {
            row->history[unit] = logit_at(builder, argument, comparison, unit + 1) - logit_at_zero;
        }
        return true;
    }
    bool has_indicator = false;
    for (int i = 0; i < model->spaces.observation_count; i++) {
        const int level = model->schema->inputs[i].level;
        if (input_matches(builder, argument, i) && (level != GT_NUMERIC || is_binary(model, i))) {
            const double value = level == GT_NUMERIC ? 1 : level;
            const double change = logit_at(builder, argument, comparison, value) - logit_at_zero;
            row->weights[i] = change * model->scale[i];
            row->bias += change * model->mean[i];
            has_indicator = true;
        }
    }
    return has_indicator;
}

/* The model's input that holds an argument as a number, or GT_NONE. */
static int find_numeric_input(const tree_builder *builder, int argument) {
    const gt_model *model = builder->model;
    for (int i = 0; i < model->spaces.observation_count; i++) {
        if (input_matches(builder, argument, i) && model->schema->inputs[i].level == GT_NUMERIC) {
            return i;
        }
    }
    return GT_NONE;
}

/* The condition's own hyperplane, with weights of length SHARPNESS. */
static gt_status fill_linear_gate(const tree_builder *builder, const gt_statement *statement,
                                  gate_row *row) {
    const gt_model *model = builder->model;
    double length = 0;
    row->bias = builder->margin[0];
    for (int argument = 0; argument < gt_rules_argument_count(builder->rules); argument++) {
        const double weight = builder->margin[1 + argument];
        if (weight == 0) {
            continue;
        }
        const int input = find_numeric_input(builder, argument);
        if (input == GT_NONE) {
            char cause[320];
            gt_format(cause, sizeof cause,
                      "reads %.60s, which is no number that varies among the fit's inputs; check "
                      "the table, --ignore and --sums, or test it by itself",
                      builder->rules->names[argument]);
            return refuse_line(builder, statement, cause);
        }
        row->weights[input] = weight * model->scale[input];
        row->bias += weight * model->mean[input];
        length = hypot(length, row->weights[input]);
    }
    row->bias *= SHARPNESS / length;
    for (int i = 0; i < model->spaces.observation_count; i++) {
        row->weights[i] *= SHARPNESS / length;
    }
    return GT_OK;
}

/* Moves a gate to the lower or the upper edge of the band in which an == holds. */
static void move_to_band_edge(const tree_builder *builder, gate_row *row, bool is_upper) {
    const double sign = is_upper ? -1 : 1;
    row->bias = row->bias * sign / EQUALITY_RADIUS + SHARPNESS;
    for (int i = 0; i < builder->model->spaces.observation_count; i++) {
        if (row->weights[i] != 0) {
            row->weights[i] = row->weights[i] * sign / EQUALITY_RADIUS;
        }
    }
}

/* Adds a gate that holds where builder->margin compares so with 0. Of == and != on a number, it is
 * the edge of a band that `is_upper` chooses, and `*is_band` is then set. */
static gt_status add_gate(tree_builder *builder, const gt_statement *statement,
                          gt_comparison comparison, bool is_upper, bool *is_band) {
    if (builder->gates == GT_MAX_RECURRENT_GATES) {
        return refuse_line(builder, statement,
                           "takes the tree past 127 gates; use fewer conditions, or fewer with "
                           "and, or, abs, min and max");
    }
    const int gate = builder->gates++;
    *builder->next_node = gate;
    gate_row *row = &builder->rows[gate];
    row->weights = GT_NEW(builder->arena, double, builder->model->spaces.observation_count);
    GT_TRY(gt_arena_check(builder->arena, builder->error));
    *is_band = false;
    if (!fill_tabular_gate(builder, comparison, row)) {
        GT_TRY(fill_linear_gate(builder, statement, row));
        *is_band = comparison == GT_EQUAL;
    }
    if (*is_band) {
        move_to_band_edge(builder, row, is_upper);
    }
    return GT_OK;
}

static gt_status build_test(tree_builder *builder, const gt_fork *fork, int index,
                            bool is_upper_gate);

/* An abs(), min() or max() becomes a gate, with the rest of the test on each of its sides. */
static gt_status build_kink(tree_builder *builder, const gt_fork *fork, int index, int kink) {
    gt_children *children = &builder->children[builder->gates];
    bool is_band = false;
    gt_walker_kink_margin(&builder->walker, kink, builder->margin);
    GT_TRY(add_gate(builder, fork->statement, GT_ABOVE, false, &is_band));

    builder->walker.sides[kink] = GT_FIRST_SIDE;
    builder->next_node = &children->first;
    GT_TRY(build_test(builder, fork, index, false));
    builder->walker.sides[kink] = GT_SECOND_SIDE;
    builder->next_node = &children->second;
    GT_TRY(build_test(builder, fork, index, false));
    builder->walker.sides[kink] = GT_SIDE_AT_POINT;
    return GT_OK;
}

/* Builds what follows once condition `index` has held or failed. */
static gt_status build_outcome(tree_builder *builder, const gt_fork *fork, int index, bool held) {
    const int next = gt_test_next(builder->rules, fork->statement, index, held);
    if (next == fork->statement->condition_count) {
        return gt_walk_branch(&builder->walker, fork, held);
    }
    return build_test(builder, fork, next, false);
}

/* Builds a test from its condition `index` on, as gates that each get their own copy of what
 * follows them. An == on a number is two gates, and a != is an == with its outcomes swapped. */
static gt_status build_test(tree_builder *builder, const gt_fork *fork, int index,
                            bool is_upper_gate) {
    const gt_statement *statement = fork->statement;
    const gt_condition *condition = gt_statement_condition(builder->rules, statement, index);
    if (gt_walker_is_curved(&builder->walker, condition)) {
        return refuse_line(builder, statement,
                           "has a product, power or function that no linear gate can hold; give "
                           "the table a column for it");
    }
    const int kink = gt_walker_find_open_kink(&builder->walker, condition);
    if (kink != GT_NONE) {
        return build_kink(builder, fork, index, kink);
    }
    const bool is_negated = condition->comparison == GT_UNEQUAL;
    const double sign = gt_comparison_is_less(condition->comparison) ? -1 : 1;
    gt_walker_difference(&builder->walker, condition, sign, builder->margin);
    gt_children *children = &builder->children[builder->gates];
    bool is_band = false;
    GT_TRY(add_gate(builder, statement, is_negated ? GT_EQUAL : condition->comparison,
                    is_upper_gate, &is_band));

    builder->next_node = &children->first;
    if (is_band && !is_upper_gate) {
        GT_TRY(build_test(builder, fork, index, true));
    } else {
        GT_TRY(build_outcome(builder, fork, index, !is_negated));
    }
    builder->next_node = &children->second;
    return build_outcome(builder, fork, index, is_negated);
}

static gt_status visit_fork(void *context, const gt_fork *fork) {
    return build_test(context, fork, 0, false);
}

static gt_status visit_return(void *context, const gt_statement *statement) {
    tree_builder *builder = context;
    const int leaf = builder->leaves++;
    builder->rule_leaves[leaf] = &statement->leaf;
    *builder->next_node = ~leaf;
    return GT_OK;
}

static gt_status refuse_assignment(void *context, const gt_statement *statement) {
    return refuse_line(
        context, statement,
        "assigns a feature, which a recurrent tree has not; write its sum into the conditions");
}

static gt_status find_highest_state(tree_builder *builder) {
    const gt_rules *rules = builder->rules;
    for (int index = 0; index < rules->statement_count; index++) {
        const gt_statement *statement = &rules->statements[index];
        if (statement->kind != GT_RETURN) {
            continue;
        }
        if (statement->leaf.next_state > GT_MAX_UNITS) {
            return refuse_line(builder, statement,
                               "returns a state above 64; number the states from 0");
        }
        builder->highest_state = GT_MAX(builder->highest_state, statement->leaf.next_state);
    }
    return GT_OK;
}

static int node_number(const tree_builder *builder, int child) {
    return child < 0 ? builder->gates + ~child : child;
}

/* Fills the builder's gates, children and leaves. */
static gt_status trace_rules(tree_builder *builder) {
    const gt_rules *rules = builder->rules;
    const int arguments = gt_rules_argument_count(rules);
    builder->rows = GT_NEW(builder->arena, gate_row, GT_MAX_RECURRENT_GATES);
    builder->margin = GT_NEW(builder->arena, double, 1 + arguments);
    GT_TRY(gt_walker_open(&builder->walker, rules, 0, arguments, builder->arena, builder->error));
    GT_TRY(find_highest_state(builder));

    int root = 0;
    builder->next_node = &root;
    const gt_path_visitor visitor = {
        .context = builder, .fork = visit_fork, .end = visit_return, .assign = refuse_assignment};
    const gt_status status = gt_walk(&builder->walker, rules->first, GT_NONE, visitor);
    builder->next_node = NULL;
    GT_TRY(status);
    for (int gate = 0; gate < builder->gates; gate++) {
        builder->children[gate].first = node_number(builder, builder->children[gate].first);
        builder->children[gate].second = node_number(builder, builder->children[gate].second);
    }
    return GT_OK;
}

static void copy_gate(const gate_row *row, gt_recurrent *tree, int gate) {
    const int units = tree->layout.units;
    const int inputs = tree->layout.inputs;
    float *parameters = &tree->trees[GT_ACTION_TREE].gates[gate * (1 + units + inputs)];
    parameters[0] = (float)row->bias;
    for (int unit = 0; unit < units; unit++) {
        parameters[1 + unit] = (float)row->history[unit];
    }
    for (int i = 0; i < inputs; i++) {
        parameters[1 + units + i] = (float)row->weights[i];
    }
}

static void copy_leaf(const tree_builder *builder, gt_recurrent *tree, int leaf) {
    const gt_leaf *rule_leaf = builder->rule_leaves[leaf];
    const gt_model *model = builder->model;
    const gt_recurrent_layout *layout = &tree->layout;
    double outputs[GT_MAX_ACTIONS] = {0};
    gt_leaf_outputs(builder->rules, rule_leaf, NULL, outputs);
    float *raw = &tree->tables[GT_LEAF_ACTIONS].raw[leaf * layout->outputs];
    for (int k = 0; k < layout->outputs; k++) {
        if (layout->continuous) {
            const double scaled = (outputs[k] - model->mean[layout->inputs]) /
                                  model->scale[layout->inputs] / GT_TANH_REACH;
            raw[k] = (float)atanh(gt_clamp(scaled, -MAX_TANH, MAX_TANH));
        } else {
            raw[k] = (float)log(outputs[k] + PROBABILITY_FLOOR);
        }
    }
    if (rule_leaf->next_state <= 0) {
        return;
    }
    const int unit = leaf * layout->units + rule_leaf->next_state - 1;
    if (tree->map.outputs > 0) {
        tree->map.weights[unit * (1 + tree->map.inputs)] = ACTIVE_UNIT; /* the map's bias */
    } else {
        tree->tables[GT_LEAF_HISTORY].raw[unit] = ACTIVE_UNIT;
    }
}

gt_status gt_guideline_soften(const gt_model *guideline, const char *name, const gt_model *model,
                              const gt_policy_settings *settings, gt_arena *arena,
                              gt_policy **policy, gt_error *error) {
    if (settings->history != GT_HISTORY_RDT || settings->gates == GT_GATES_AND ||
        settings->recurrence == GT_RECUR_SOFTMAX) {
        return GT_REFUSE(error,
                         "a guideline starts one tree with oblique gates and a tanh history; "
                         "leave out --history, --gates and --recurrence softmax");
    }
    tree_builder builder = {
        .guideline = guideline,
        .model = model,
        .rules = gt_as_rules(guideline->policy),
        .name = name,
        .arena = arena,
        .error = error,
    };
    if (!builder.rules) {
        return GT_REFUSE(error, "%s holds no rules; name a guideline", name);
    }
    GT_TRY(trace_rules(&builder));

    gt_recurrent_layout layout = gt_recurrent_layout_for(settings, model, GT_HISTORY_RDT, 0);
    layout.units = GT_MAX(builder.highest_state, layout.units);
    layout.trees[GT_ACTION_TREE].gates = builder.gates;
    layout.trees[GT_ACTION_TREE].children = builder.children;
    gt_recurrent *tree = NULL;
    GT_TRY(gt_recurrent_create(&layout, arena, &tree, error));
    for (int gate = 0; gate < builder.gates; gate++) {
        copy_gate(&builder.rows[gate], tree, gate);
    }
    for (int leaf = 0; leaf < builder.leaves; leaf++) {
        copy_leaf(&builder, tree, leaf);
    }
    *policy = &tree->policy;
    return GT_OK;
}
