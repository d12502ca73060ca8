#include "clinical/guideline.h"

#include "base/floats.h"
#include "policy/recurrent/recurrent.h"
#include "policy/rules_policy.h"
#include "rules/evaluate.h"
#include "rules/rules.h"
#include "table/table.h"

#include <string.h>

/* A gate's margin one spread, or one category, from its threshold; and a history unit's, before
 * tanh. */
static const double SHARPNESS = 4;
static const float SURE = 2;
/* No action starts out impossible, and == holds within this many spreads. */
static const double LEAST_SHARE = 0.02;
static const double NEAR = 0.25;

/* Until all gates are counted, leaf l is the node -1 - l. */
typedef struct {
    const gt_model *guideline, *model;
    const gt_rules *rules;
    const char *name;
    gt_error *error;
    int units, gates, leaves;
    gt_children children[GT_MAX_RECURRENT_GATES];
    const gt_statement *returns[GT_MAX_RECURRENT_GATES + 1];
    double *rows; /* [gates][1 + GT_MAX_UNITS + inputs] */
} builder;

static gt_status refuse(const builder *own, const gt_statement *statement, const char *cause) {
    return GT_REFUSE(own->error, "%s:%d: this line %s", own->name, statement->line, cause);
}

static int row_width(const builder *own) {
    return 1 + GT_MAX_UNITS + own->model->spaces.observation_count;
}

static bool is_input_for(const builder *own, int variable, int input) {
    const gt_schema *from = own->guideline->schema;
    const gt_schema *to = own->model->schema;
    const gt_input wanted = from->inputs[variable - own->rules->memory];
    const gt_input found = to->inputs[input];
    return wanted.kind == found.kind &&
           (wanted.column < 0 || found.column < 0
                ? wanted.column == found.column
                : gt_compare_names(from->columns[wanted.column].name,
                                   to->columns[found.column].name) == 0);
}

/* The condition as weights . values + constant, which is above 0 where it holds. */
typedef struct {
    double weights[1 + GT_MAX_OBSERVATIONS];
    double constant;
    int variables, last;
} margin;

static margin margin_of(const gt_rules *rules, const gt_condition *condition) {
    margin made = {{0}};
    for (int side = 0; side < 2; side++) {
        const gt_sum sum = side ? condition->right : condition->left;
        const double sign = side == (condition->comparison <= GT_AT_MOST) ? 1 : -1;
        for (const gt_term *term = &rules->terms[sum.first];
             term < &rules->terms[sum.first + sum.count]; term++) {
            *(term->variable == GT_CONSTANT ? &made.constant : &made.weights[term->variable]) +=
                sign * term->weight;
        }
    }
    for (int variable = 0; variable < rules->memory + rules->inputs; variable++) {
        made.variables += made.weights[variable] != 0;
        made.last = made.weights[variable] != 0 ? variable : made.last;
    }
    return made;
}

static double verdict(const margin *test, gt_comparison comparison, double value) {
    const double sum = test->weights[test->last] * value + test->constant;
    const bool holds = sum == 0 ? gt_compare(0, comparison, 0) : sum > 0 && comparison != GT_EQUAL;
    return holds ? SHARPNESS : -SHARPNESS;
}

/* A test of the state or of one category is a table of verdicts. Returns whether it is such a test.
 */
static bool tabulate(const builder *own, const margin *test, gt_comparison comparison,
                     double *row) {
    const gt_model *model = own->model;
    if (test->variables > 1) {
        return false;
    }
    row[0] = verdict(test, comparison, 0);
    const double base = row[0];
    if (test->variables == 0 || test->last < own->rules->memory) {
        for (int unit = 0; unit < own->units; unit++) {
            row[1 + unit] = verdict(test, comparison, unit + 1) - base;
        }
        return true;
    }
    bool found = false;
    for (int i = 0; i < model->spaces.observation_count; i++) {
        const gt_input input = model->schema->inputs[i];
        /* Only a column of 0s and 1s has this variance. */
        const bool binary =
            fabsf(model->mean[i] * (1 - model->mean[i]) / model->scale[i] / model->scale[i] - 1) <
            1e-3;
        if (is_input_for(own, test->last, i) && (input.level != GT_NUMERIC || binary)) {
            const double step =
                verdict(test, comparison, input.level == GT_NUMERIC ? 1 : input.level) - base;
            row[1 + GT_MAX_UNITS + i] = step * model->scale[i];
            row[0] += step * model->mean[i];
            found = true;
        }
    }
    return found;
}

static gt_status weigh(const builder *own, const gt_statement *statement, const margin *test,
                       double *row) {
    const gt_model *model = own->model;
    double length = 0;
    row[0] = test->constant;
    for (int variable = 0; variable <= test->last; variable++) {
        int i = variable < own->rules->memory ? model->spaces.observation_count : 0;
        while (i < model->spaces.observation_count &&
               !(is_input_for(own, variable, i) && model->schema->inputs[i].level == GT_NUMERIC)) {
            i++;
        }
        if (test->weights[variable] != 0 && i == model->spaces.observation_count) {
            char cause[320];
            gt_format(cause, sizeof cause,
                      "reads %.60s, which is no number that varies among the fit's inputs; check "
                      "the table, --ignore and --sums, or test it by itself",
                      own->rules->names[variable]);
            return refuse(own, statement, cause);
        }
        if (test->weights[variable] != 0) {
            row[1 + GT_MAX_UNITS + i] = test->weights[variable] * model->scale[i];
            row[0] += test->weights[variable] * model->mean[i];
            length = hypot(length, row[1 + GT_MAX_UNITS + i]);
        }
    }
    for (int i = 0; i < row_width(own); i++) {
        row[i] *= SHARPNESS / length;
    }
    return GT_OK;
}

static gt_status build_list(builder *own, int list, const gt_continuation *after, int *node);

/* Builds the test from its condition `index` on. `upper` is for the second gate of a number's ==.
 */
static gt_status build_test(builder *own, const gt_statement *statement, int index, bool upper,
                            const gt_continuation *after, int *node) {
    const gt_continuation next = {statement->next, after};
    if (index == statement->condition_count) {
        return build_list(own, statement->then, &next, node);
    }
    if (own->gates == GT_MAX_RECURRENT_GATES) {
        return refuse(own, statement,
                      "takes the tree past 127 gates; use fewer conditions, or fewer with and");
    }
    const gt_condition *condition = &own->rules->conditions[statement->first_condition + index];
    const margin test = margin_of(own->rules, condition);
    const int gate = *node = own->gates++;
    double *row = &own->rows[gate * row_width(own)];
    const bool tabled = tabulate(own, &test, condition->comparison, row);
    GT_TRY(tabled ? GT_OK : weigh(own, statement, &test, row));
    const bool band = !tabled && condition->comparison == GT_EQUAL;
    for (int i = 0; band && i < row_width(own); i++) {
        row[i] = row[i] * (upper ? -1 : 1) / NEAR + (i == 0 ? SHARPNESS : 0);
    }
    const bool half = band && !upper;
    GT_TRY(build_test(own, statement, index + !half, half, after, &own->children[gate].first));
    return build_list(own, statement->otherwise, &next, &own->children[gate].second);
}

static gt_status build_list(builder *own, int list, const gt_continuation *after, int *node) {
    list = gt_continuation_resume(list, &after);
    const gt_statement *statement = &own->rules->statements[list];
    if (statement->kind == GT_ASSIGN) {
        return refuse(
            own, statement,
            "assigns a feature, which a recurrent tree has not; write its sum into the conditions");
    }
    if (statement->kind == GT_IF) {
        return build_test(own, statement, 0, false, after, node);
    }
    own->returns[own->leaves] = statement;
    *node = -1 - own->leaves++;
    return GT_OK;
}

static void fill_leaf(const builder *own, gt_recurrent *tree, int leaf) {
    const gt_statement *statement = own->returns[leaf];
    const gt_model *model = own->model;
    const bool recurrent = own->rules->memory > 0;
    const int outputs = tree->layout.outputs;
    const int inputs = tree->layout.inputs;
    for (int k = 0; k < outputs; k++) {
        const double value =
            recurrent ? gt_expression_value(
                            own->rules, gt_leaf_expression(own->rules, &statement->leaf, k), NULL)
                      : k == statement->leaf.action;
        const double amount = (value - model->mean[inputs]) / model->scale[inputs] / GT_TANH_REACH;
        tree->tables[GT_LEAF_ACTIONS].raw[leaf * outputs + k] =
            (float)(tree->layout.continuous ? atanh(gt_clamp(amount, -0.99, 0.99))
                                            : log(value + LEAST_SHARE));
    }
    if (recurrent && statement->leaf.next_state > 0) {
        const int unit = leaf * tree->layout.units + statement->leaf.next_state - 1;
        *(tree->map.outputs > 0 ? &tree->map.weights[unit * (1 + tree->map.inputs)]
                                : &tree->tables[GT_LEAF_HISTORY].raw[unit]) = SURE;
    }
}

static gt_status build(builder *own, const gt_policy_settings *settings, gt_arena *arena,
                       gt_policy **policy) {
    const gt_rules *rules = own->rules;
    const int inputs = own->model->spaces.observation_count;
    for (const gt_statement *next = rules->statements;
         next < rules->statements + rules->statement_count; next++) {
        if (rules->memory > 0 && next->kind == GT_RETURN) {
            GT_TRY(next->leaf.next_state <= GT_MAX_UNITS
                       ? GT_OK
                       : refuse(own, next, "returns a state above 64; number the states from 0"));
            own->units = GT_MAX(own->units, next->leaf.next_state);
        }
    }
    int root = 0;
    GT_TRY(build_list(own, rules->first, NULL, &root));
    for (gt_children *pair = own->children; pair < own->children + own->gates; pair++) {
        pair->first = pair->first < 0 ? own->gates - 1 - pair->first : pair->first;
        pair->second = pair->second < 0 ? own->gates - 1 - pair->second : pair->second;
    }
    gt_recurrent_layout layout = gt_recurrent_layout_for(settings, own->model, GT_HISTORY_RDT, 0);
    layout.units = GT_MAX(own->units, layout.units);
    layout.trees[0].gates = own->gates;
    layout.trees[0].children = own->children;
    gt_recurrent *tree = NULL;
    GT_TRY(gt_recurrent_create(&layout, arena, &tree, own->error));
    for (int gate = 0; gate < own->gates; gate++) {
        for (int i = 0; i < 1 + layout.units + inputs; i++) {
            tree->trees[0].gates[gate * (1 + layout.units + inputs) + i] =
                (float)own->rows[gate * row_width(own) + i +
                                 (i > layout.units ? GT_MAX_UNITS - layout.units : 0)];
        }
    }
    for (int leaf = 0; leaf < own->leaves; leaf++) {
        fill_leaf(own, tree, leaf);
    }
    *policy = &tree->policy;
    return GT_OK;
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
    builder own = {guideline, model, gt_as_rules(guideline->policy), name, error};
    own.rows = GT_NEW(arena, double, GT_MAX_RECURRENT_GATES *row_width(&own));
    GT_TRY(gt_arena_check(arena, error));
    return build(&own, settings, arena, policy);
}
