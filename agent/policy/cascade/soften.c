/* The rules are run on symbols. The statements before the first that can return make the feature
 * tree, and the rest the decision tree. Each way through either is one leaf. */
#include "policy/cascade/soften.h"

#include "base/floats.h"
#include "policy/cascade/cascade.h"
#include "policy/rules_policy.h"
#include "rules/rules.h"

#include <string.h>

enum { MAX_STEPS_DEEP = 1000 };
static const float CHOSEN_LOGIT = 4;

/* A form is a linear expression in a tree's own variables: [constant, one weight each]. */
typedef struct {
    int gates, leaves;
    gt_children children[GT_MAX_GATES]; /* a leaf is ~number, until all gates are counted */
    double *forms[GT_MAX_GATES];
    double **values[GT_MAX_GATES + 1];          /* of each variable at a leaf */
    const gt_statement *ends[GT_MAX_GATES + 1]; /* the statement that a leaf stops at */
} sketch;

typedef struct {
    const gt_rules *rules;
    const char *where;
    gt_arena *arena;
    gt_error *error;
    bool lift;
    sketch *tree;
    int stop;       /* the statement at which this tree ends */
    int most_gates; /* that it may have */
    int depth;
} tracer;

static double *new_form(const tracer *state) {
    return GT_NEW(state->arena, double, 1 + state->rules->variable_count);
}

static void add_sum(const tracer *state, gt_sum sum, double *const *values, double sign,
                    double *form) {
    for (int at = sum.first; at < sum.first + sum.count; at++) {
        gt_term term = state->rules->terms[at];
        form[0] += term.variable == GT_CONSTANT ? sign * term.weight : 0;
        for (int i = 0; term.variable != GT_CONSTANT && i <= state->rules->variable_count; i++) {
            form[i] += sign * term.weight * values[term.variable][i];
        }
    }
}

static gt_status cannot(const tracer *state, const gt_statement *statement, const char *cause) {
    return GT_REFUSE(state->error, "%s:%d: this line cannot be softened: %s", state->where,
                     statement->line, cause);
}

static gt_status trace(tracer *state, int list, const gt_continuation *after, double **values,
                       int *node);

/* `half` is 1 for the second gate of an equality. */
static gt_status trace_test(tracer *state, const gt_statement *statement, int index, int half,
                            const gt_continuation *after, double **values, int *node) {
    if (index == statement->condition_count) {
        return trace(state, statement->then, after, values, node);
    }
    sketch *tree = state->tree;
    const gt_condition *condition = &state->rules->conditions[statement->first_condition + index];
    const gt_comparison comparison = condition->comparison;
    double *form = new_form(state);
    GT_TRY(gt_arena_check(state->arena, state->error));
    if (tree->gates == state->most_gates || state->depth == MAX_STEPS_DEEP) {
        return cannot(state, statement, "the rules have too many ways through them; shorten them");
    }
    /* A gate tests for above zero, so <= and >= are the second child of their opposites. */
    const double sign = comparison == GT_BELOW || comparison == GT_AT_LEAST || half ? -1 : 1;
    const bool opposite = comparison == GT_AT_MOST || comparison == GT_AT_LEAST;
    add_sum(state, condition->left, values, sign, form);
    add_sum(state, condition->right, values, -sign, form);
    for (int i = 0; comparison == GT_EQUAL && i <= state->rules->variable_count; i++) {
        if (form[i] != floor(form[i])) {
            return cannot(state, statement, "== needs whole numbers; use < and > instead");
        }
    }
    form[0] += comparison == GT_EQUAL ? 0.5 : 0;

    *node = tree->gates++;
    tree->forms[*node] = form;
    gt_children *children = &tree->children[*node];
    const bool again = comparison == GT_EQUAL && !half;
    state->depth++;
    GT_TRY(trace_test(state, statement, index + !again, again, after, values,
                      opposite ? &children->second : &children->first));
    GT_TRY(trace(state, statement->otherwise, after, values,
                 opposite ? &children->first : &children->second));
    state->depth--;
    return GT_OK;
}

static gt_status trace(tracer *state, int list, const gt_continuation *after, double **values,
                       int *node) {
    const gt_rules *rules = state->rules;
    for (;;) {
        list = gt_continuation_resume(list, &after);
        const gt_statement *statement = &rules->statements[list];
        if (list == state->stop || statement->kind == GT_RETURN) {
            state->tree->values[state->tree->leaves] = values;
            state->tree->ends[state->tree->leaves] = statement;
            *node = ~state->tree->leaves++;
            return GT_OK;
        }
        if (statement->kind == GT_IF) {
            return trace_test(state, statement, 0, 0, &(gt_continuation){statement->next, after},
                              values, node);
        }
        double **changed = GT_NEW(state->arena, double *, rules->variable_count);
        double *form = new_form(state);
        GT_TRY(gt_arena_check(state->arena, state->error));
        add_sum(state, statement->value, values, 1, form);
        values = memcpy(changed, values, (size_t)rules->variable_count * sizeof *values);
        values[statement->target] = form;
        list = statement->next;
    }
}

/* Each variable starts as itself. */
static gt_status trace_tree(tracer *state, sketch *tree, int first, int stop, int most_gates) {
    const int count = state->rules->variable_count;
    double **values = GT_NEW(state->arena, double *, count);
    for (int i = 0; !state->arena->failed && i < count; i++) {
        values[i] = new_form(state);
        GT_TRY(gt_arena_check(state->arena, state->error));
        values[i][1 + i] = 1;
    }
    GT_TRY(gt_arena_check(state->arena, state->error));
    state->tree = tree;
    state->stop = stop;
    state->most_gates = most_gates;
    int root = 0;
    GT_TRY(trace(state, first, NULL, values, &root));
    for (gt_children *pair = tree->children; pair < tree->children + tree->gates; pair++) {
        pair->first = pair->first < 0 ? tree->gates + ~pair->first : pair->first;
        pair->second = pair->second < 0 ? tree->gates + ~pair->second : pair->second;
    }
    return GT_OK;
}

static bool can_return(const gt_rules *rules, int list, bool whole_list) {
    for (int at = list; at != GT_NONE; at = whole_list ? rules->statements[at].next : GT_NONE) {
        const gt_statement *statement = &rules->statements[at];
        if (statement->kind == GT_RETURN || can_return(rules, statement->then, true) ||
            can_return(rules, statement->otherwise, true)) {
            return true;
        }
    }
    return false;
}

/* variables: [inputs], the one that each of the row's weights belongs to */
static void fill_row(float *row, const double *form, const int *variables, int inputs) {
    row[0] = (float)form[0];
    for (int i = 0; i < inputs; i++) {
        row[1 + i] = (float)form[1 + variables[i]];
    }
}

static void fill_gates(const gt_stage *stage, const sketch *tree, const int *variables) {
    for (int gate = 0; gate < tree->gates; gate++) {
        fill_row(&stage->tree.gates[gate * (1 + stage->tree.inputs)], tree->forms[gate], variables,
                 stage->tree.inputs);
    }
}

/* A soft tree has one pair of bounds for each amount, and those are the task's. */
static gt_status trace_law(const tracer *state, const sketch *tree, int leaf, int k,
                           const gt_model *soft, double *form) {
    const gt_expression *amount = gt_leaf_expression(state->rules, &tree->ends[leaf]->leaf, k);
    const int at = soft->spaces.observation_count + k;
    const double slack = 1e-5 * soft->scale[at];
    if (gt_sum_is_number(state->rules, amount->sum)) {
        form[0] =
            gt_clamp(gt_sum_constant(state->rules, amount->sum)->weight, amount->low, amount->high);
    } else if (amount->low > soft->spaces.low[k] + slack ||
               amount->high < soft->spaces.high[k] - slack) {
        return cannot(
            state, tree->ends[leaf],
            "its min and max are narrower than the task's bounds; write them as conditions");
    } else {
        add_sum(state, amount->sum, tree->values[leaf], 1, form);
    }
    form[0] -= soft->mean[at];
    for (int i = 0; i <= state->rules->variable_count; i++) {
        form[i] /= soft->scale[at];
    }
    return GT_OK;
}

/* used: the variables that any of `count` forms reads, to which it adds */
static void mark_reads(const tracer *state, double *const *forms, int count, bool *used) {
    for (int i = 0; i < state->rules->variable_count; i++) {
        for (int form = 0; form < count; form++) {
            used[i] |= forms[form][1 + i] != 0;
        }
    }
}

static gt_status build(tracer *state, const sketch *features, const sketch *decisions, bool single,
                       gt_model *soft) {
    const gt_rules *rules = state->rules;
    const int inputs = rules->inputs;
    const int actions = soft->spaces.action_count;
    int arguments[GT_MAX_VARIABLES] = {0};
    int used[GT_MAX_VARIABLES] = {0};
    const int law_count = soft->spaces.continuous ? decisions->leaves * actions : 0;
    double **laws = GT_NEW(state->arena, double *, law_count);
    for (int row = 0; laws && row < law_count; row++) {
        laws[row] = new_form(state);
        GT_TRY(gt_arena_check(state->arena, state->error));
        GT_TRY(trace_law(state, decisions, row / actions, row % actions, soft, laws[row]));
    }
    GT_TRY(gt_arena_check(state->arena, state->error));
    bool read[GT_MAX_VARIABLES] = {0};
    mark_reads(state, decisions->forms, decisions->gates, read);
    mark_reads(state, laws, law_count, read);
    int count = 0;
    for (int i = 0; i < rules->variable_count; i++) {
        arguments[i] = i;
        used[count] = read[i] ? i : 0;
        count += read[i];
    }
    if (!single && count > GT_MAX_FEATURES) {
        return cannot(state, &rules->statements[rules->first], "the decisions read over 64 names");
    }
    const gt_stage_layout layout[] = {
        {features->gates, features->children, GT_MAX(1, count), false, true},
        {decisions->gates, decisions->children, .linear_leaves = soft->spaces.continuous}};
    GT_TRY(gt_cascade_create(layout + single, 2 - single, inputs, actions, 1, &soft->arena,
                             &soft->policy, state->error));
    const gt_stage *first = &((gt_cascade *)soft->policy)->stages[0];
    const gt_stage *last = gt_cascade_decision((gt_cascade *)soft->policy);
    fill_gates(first, features, arguments);
    for (int row = 0; !single && row < features->leaves * first->outputs; row++) {
        fill_row(&first->leaves[row * (1 + inputs)],
                 features->values[row / first->outputs][used[row % first->outputs]], arguments,
                 inputs);
    }
    fill_gates(last, decisions, single ? arguments : used);
    for (int row = 0; row < law_count; row++) {
        fill_row(&last->leaves[row * (1 + last->tree.inputs)], laws[row], single ? arguments : used,
                 last->tree.inputs);
    }
    for (int leaf = 0; law_count == 0 && leaf < decisions->leaves; leaf++) {
        last->leaves[leaf * actions + decisions->ends[leaf]->leaf.action -
                     soft->spaces.action_start] = CHOSEN_LOGIT;
    }
    return GT_OK;
}

static bool has_oblique_gate(const tracer *state, const sketch *tree) {
    for (int gate = 0; gate < tree->gates; gate++) {
        int variables = 0;
        for (int i = 0; i < state->rules->variable_count; i++) {
            variables += tree->forms[gate][1 + i] != 0;
        }
        if (variables > 1) {
            return true;
        }
    }
    return false;
}

/* Gives each decision its own feature. The tracer's rules must have a spare variable for each. */
static gt_status lift_decisions(tracer *state, sketch *features, sketch *decisions,
                                int first_spare) {
    for (int gate = 0; gate < decisions->gates; gate++) {
        double *form = decisions->forms[gate];
        for (int leaf = 0; leaf < features->leaves; leaf++) {
            double **values = features->values[leaf];
            double **changed = GT_NEW(state->arena, double *, state->rules->variable_count);
            double *sum = new_form(state);
            GT_TRY(gt_arena_check(state->arena, state->error));
            for (int i = 0; i < first_spare; i++) {
                for (int k = 0; form[1 + i] != 0 && k <= first_spare; k++) {
                    sum[k] += form[1 + i] * values[i][k];
                }
            }
            features->values[leaf] =
                memcpy(changed, values, (size_t)state->rules->variable_count * sizeof *values);
            changed[first_spare + gate] = sum;
        }
        memset(form + 1, 0, (size_t)first_spare * sizeof *form);
        form[1 + first_spare + gate] = 1;
    }
    return GT_OK;
}

static gt_status soften(tracer *state, gt_model *soft) {
    gt_rules *rules = gt_rules_clone(state->rules, state->arena);
    sketch *trees = GT_NEW(state->arena, sketch, 2);
    GT_TRY(gt_arena_check(state->arena, state->error));
    const int own = rules->variable_count;
    const int spare = state->lift ? GT_MIN(GT_MAX_FEATURES, GT_MAX_VARIABLES - own) : 0;
    rules->variable_count += spare;
    state->rules = rules;
    int split = rules->first;
    while (!can_return(rules, split, false)) {
        split = rules->statements[split].next;
    }
    GT_TRY(trace_tree(state, &trees[0], rules->first, split, GT_MAX_GATES));
    GT_TRY(trace_tree(state, &trees[1], split, GT_NONE, GT_MAX_PATHS / trees[0].leaves - 1));
    const bool lifted = trees[1].gates <= spare && has_oblique_gate(state, &trees[1]);
    GT_TRY(lifted ? lift_decisions(state, &trees[0], &trees[1], own) : GT_OK);
    return build(state, &trees[0], &trees[1], split == rules->first && !lifted, soft);
}

gt_status gt_soften(const gt_rules *rules, const gt_model *like, const char *where, bool lift,
                    gt_model **soft, gt_error *error) {
    gt_arena arena = {0};
    gt_model *made = NULL;
    GT_TRY(gt_model_create(like->env, &like->spaces, &made, error));
    gt_status status = soften(&(tracer){rules, where, &arena, error, lift}, made);
    gt_arena_free(&arena);
    if (status == GT_OK &&
        gt_first_not_finite(made->policy->parameters, made->policy->parameter_count) >= 0) {
        status =
            GT_REFUSE(error, "%s has a number too large to learn with; use a larger unit", where);
    }
    if (status != GT_OK) {
        gt_model_free(made);
        return status;
    }
    *soft = made;
    return GT_OK;
}
