/* The path walker runs the rules on symbols. The statements before the first that can return make
 * the feature tree, and the rest the decision tree. Each path through either part is one leaf. */
#include "policy/cascade/soften.h"

#include "base/floats.h"
#include "policy/cascade/cascade.h"
#include "rules/evaluate.h"
#include "rules/paths.h"

#include <string.h>

/* A path may have this many gates, which bounds the recursion. */
enum { MAX_PATH_GATES = 1000 };

/* The gap in logit between one preference of a leaf and the next, of which the last is above the
 * actions that it does not list. A long list has smaller gaps, to keep within MAX_LOGIT. */
static const float LOGIT_GAP = 4;
static const float MAX_LOGIT = 12;

/* How much narrower than the task's a bound of the rules may be, in half-widths of the action. */
static const double BOUND_TOLERANCE = 1e-5;

/* A tree whose gates and leaves are forms in the variables that it starts with. */
typedef struct {
    int gates, leaves;
    gt_children children[GT_MAX_GATES]; /* leaf l is ~l until all gates are counted */
    double *gate_forms[GT_MAX_GATES];
    const gt_statement *ends[GT_MAX_GATES + 1]; /* the statement that each leaf stops at */
    /* A feature leaf has a form for each variable, and a linear leaf one for each dimension of the
     * action. */
    double **leaf_forms[GT_MAX_GATES + 1];
} symbolic_tree;

typedef struct {
    const gt_rules *rules;
    const char *where;
    gt_model *soft;
    gt_arena *arena;
    gt_error *error;
    int variable_count; /* those of the rules, then spare ones for lifted decisions */
    gt_path_walker walker;

    /* The fields below belong to the tree that is being traced. */
    symbolic_tree *tree;
    int max_gates;
    int depth;
    int *next_node; /* where the number of the next gate or leaf goes */
} rules_softener;

static double *new_form(const rules_softener *softener) {
    return GT_NEW(softener->arena, double, 1 + softener->variable_count);
}

static gt_status refuse_line(const rules_softener *softener, const gt_statement *statement,
                             const char *cause) {
    return GT_REFUSE(softener->error, "%s:%d: this line cannot be softened: %s", softener->where,
                     statement->line, cause);
}

/* Adds a gate whose margin is sign * (left - right), and gives its number. */
static gt_status add_gate(rules_softener *softener, const gt_statement *statement,
                          const gt_condition *condition, double sign, int *gate) {
    symbolic_tree *tree = softener->tree;
    double *form = new_form(softener);
    GT_TRY(gt_arena_check(softener->arena, softener->error));
    if (tree->gates == softener->max_gates || softener->depth == MAX_PATH_GATES) {
        return refuse_line(softener, statement,
                           "the rules have too many paths through them; shorten them");
    }
    gt_walker_difference(&softener->walker, condition, sign, form);
    if (condition->comparison == GT_EQUAL) {
        for (int i = 0; i <= softener->variable_count; i++) {
            if (form[i] != floor(form[i])) {
                return refuse_line(softener, statement,
                                   "== needs whole numbers; use < and > instead");
            }
        }
        form[0] += 0.5;
    }
    *gate = tree->gates++;
    tree->gate_forms[*gate] = form;
    *softener->next_node = *gate;
    return GT_OK;
}

/* Traces a test from its condition `index` on, as a chain of gates that each get their own copy of
 * the `else`. An == is two gates, half a unit below and above the value. */
static gt_status trace_test(rules_softener *softener, const gt_fork *fork, int index,
                            bool is_upper_gate) {
    const gt_statement *statement = fork->statement;
    if (index == statement->condition_count) {
        return gt_walk_branch(&softener->walker, fork, true);
    }
    const gt_condition *condition = gt_statement_condition(softener->rules, statement, index);
    const gt_comparison comparison = condition->comparison;

    /* A gate takes its first child above zero, so <= and >= are the second child of > and <. */
    const bool is_negated = comparison == GT_AT_MOST || comparison == GT_AT_LEAST;
    const bool tests_below = comparison == GT_BELOW || comparison == GT_AT_LEAST || is_upper_gate;
    int gate = 0;
    GT_TRY(add_gate(softener, statement, condition, tests_below ? -1 : 1, &gate));
    gt_children *children = &softener->tree->children[gate];

    softener->depth++;
    softener->next_node = is_negated ? &children->second : &children->first;
    if (comparison == GT_EQUAL && !is_upper_gate) {
        GT_TRY(trace_test(softener, fork, index, true));
    } else {
        GT_TRY(trace_test(softener, fork, index + 1, false));
    }
    softener->next_node = is_negated ? &children->first : &children->second;
    GT_TRY(gt_walk_branch(&softener->walker, fork, false));
    softener->depth--;
    return GT_OK;
}

static gt_status visit_fork(void *context, const gt_fork *fork) {
    return trace_test(context, fork, 0, false);
}

/* Returns room for the leaf's forms, or NULL. */
static double **add_leaf(rules_softener *softener, const gt_statement *statement, int form_count) {
    symbolic_tree *tree = softener->tree;
    const int leaf = tree->leaves++;
    *softener->next_node = ~leaf;
    tree->ends[leaf] = statement;
    tree->leaf_forms[leaf] = GT_NEW(softener->arena, double *, form_count);
    return tree->leaf_forms[leaf];
}

static gt_status visit_feature_leaf(void *context, const gt_statement *statement) {
    rules_softener *softener = context;
    const gt_path_walker *walker = &softener->walker;
    double **forms = add_leaf(softener, statement, softener->variable_count);
    GT_TRY(gt_arena_check(softener->arena, softener->error));
    for (int variable = 0; variable < softener->rules->variable_count; variable++) {
        forms[variable] = walker->initial[variable];
        /* The walker will write over an assigned form on its next path. */
        if (walker->forms[variable] != walker->initial[variable]) {
            forms[variable] = new_form(softener);
            GT_TRY(gt_arena_check(softener->arena, softener->error));
            memcpy(forms[variable], walker->forms[variable],
                   (size_t)walker->width * sizeof(double));
        }
    }
    return GT_OK;
}

/* Sets `form` to one dimension of a continuous action, scaled as the soft model's output is. A soft
 * model has one pair of bounds for each dimension, and those are the task's. */
static gt_status trace_expression(const rules_softener *softener, const gt_statement *statement,
                                  int dimension, double *form) {
    const gt_model *soft = softener->soft;
    const gt_expression *expression =
        gt_leaf_expression(softener->rules, &statement->leaf, dimension);
    const float centre = soft->mean[soft->spaces.observation_count + dimension];
    const float scale = soft->scale[soft->spaces.observation_count + dimension];
    const double tolerance = BOUND_TOLERANCE * scale;
    if (gt_sum_is_number(softener->rules, expression->sum)) {
        form[0] = gt_expression_value(softener->rules, expression, NULL);
    } else if (expression->low > soft->spaces.low[dimension] + tolerance ||
               expression->high < soft->spaces.high[dimension] - tolerance) {
        return refuse_line(
            softener, statement,
            "its min and max are narrower than the task's bounds; write them as conditions");
    } else {
        gt_walker_sum(&softener->walker, expression->sum, form);
    }
    form[0] -= centre;
    for (int i = 0; i <= softener->variable_count; i++) {
        form[i] /= scale;
    }
    return GT_OK;
}

/* The forms of one decision leaf. */
static int action_form_count(const rules_softener *softener) {
    const gt_spaces *spaces = &softener->soft->spaces;
    return spaces->continuous ? spaces->action_count : 0;
}

static gt_status visit_decision_leaf(void *context, const gt_statement *statement) {
    rules_softener *softener = context;
    double **forms = add_leaf(softener, statement, action_form_count(softener));
    GT_TRY(gt_arena_check(softener->arena, softener->error));
    for (int k = 0; k < action_form_count(softener); k++) {
        forms[k] = new_form(softener);
        GT_TRY(gt_arena_check(softener->arena, softener->error));
        GT_TRY(trace_expression(softener, statement, k, forms[k]));
    }
    return GT_OK;
}

static int node_number(const symbolic_tree *tree, int child) {
    return child < 0 ? tree->gates + ~child : child;
}

/* Traces from the statement `first`. With a `stop` it is the feature tree. */
static gt_status trace_tree(rules_softener *softener, symbolic_tree *tree, int first, int stop,
                            int max_gates) {
    int root = 0;
    softener->tree = tree;
    softener->max_gates = max_gates;
    softener->next_node = &root;
    const gt_path_visitor visitor = {
        .context = softener,
        .fork = visit_fork,
        .end = stop == GT_NONE ? visit_decision_leaf : visit_feature_leaf,
    };
    const gt_status status = gt_walk(&softener->walker, first, stop, visitor);
    softener->next_node = NULL;
    GT_TRY(status);
    for (int gate = 0; gate < tree->gates; gate++) {
        tree->children[gate].first = node_number(tree, tree->children[gate].first);
        tree->children[gate].second = node_number(tree, tree->children[gate].second);
    }
    return GT_OK;
}

static bool has_oblique_gate(const rules_softener *softener, const symbolic_tree *tree) {
    for (int gate = 0; gate < tree->gates; gate++) {
        int variables = 0;
        for (int i = 0; i < softener->variable_count; i++) {
            if (tree->gate_forms[gate][1 + i] != 0) {
                variables++;
            }
        }
        if (variables > 1) {
            return true;
        }
    }
    return false;
}

/* Moves the weights of each decision gate into a spare feature, which the gate then reads alone. */
static gt_status lift_decisions(const rules_softener *softener, symbolic_tree *features,
                                symbolic_tree *decisions) {
    const int first_spare = softener->rules->variable_count;
    for (int gate = 0; gate < decisions->gates; gate++) {
        double *weights = &decisions->gate_forms[gate][1];
        for (int leaf = 0; leaf < features->leaves; leaf++) {
            double **forms = features->leaf_forms[leaf];
            double *lifted = new_form(softener);
            GT_TRY(gt_arena_check(softener->arena, softener->error));
            for (int variable = 0; variable < first_spare; variable++) {
                if (weights[variable] == 0) {
                    continue;
                }
                for (int i = 0; i <= first_spare; i++) {
                    lifted[i] += weights[variable] * forms[variable][i];
                }
            }
            forms[first_spare + gate] = lifted;
        }
        memset(weights, 0, (size_t)first_spare * sizeof *weights);
        weights[first_spare + gate] = 1;
    }
    return GT_OK;
}

static bool tree_reads(const rules_softener *softener, const symbolic_tree *decisions,
                       int variable) {
    for (int gate = 0; gate < decisions->gates; gate++) {
        if (decisions->gate_forms[gate][1 + variable] != 0) {
            return true;
        }
    }
    for (int leaf = 0; leaf < decisions->leaves; leaf++) {
        for (int k = 0; k < action_form_count(softener); k++) {
            if (decisions->leaf_forms[leaf][k][1 + variable] != 0) {
                return true;
            }
        }
    }
    return false;
}

/* Writes a form as a row of a tree's parameters. variables: [tree->inputs], the variable that each
 * of the tree's inputs stands for, or NULL where those are the rules' arguments */
static void fill_row(const gt_tree *tree, const int *variables, const double *form, float *row) {
    row[0] = (float)form[0];
    for (int i = 0; i < tree->inputs; i++) {
        row[1 + i] = (float)form[1 + (variables ? variables[i] : i)];
    }
}

static void fill_gates(const gt_stage *stage, const symbolic_tree *tree, const int *variables) {
    for (int gate = 0; gate < tree->gates; gate++) {
        fill_row(&stage->tree, variables, tree->gate_forms[gate],
                 &stage->tree.gates[gate * (1 + stage->tree.inputs)]);
    }
}

/* feature_variables: [stage->outputs] */
static void fill_feature_stage(const gt_stage *stage, const symbolic_tree *tree,
                               const int *feature_variables) {
    fill_gates(stage, tree, NULL);
    for (int leaf = 0; leaf < tree->leaves; leaf++) {
        float *rows = gt_stage_map(stage, leaf).weights;
        for (int k = 0; k < stage->outputs; k++) {
            fill_row(&stage->tree, NULL, tree->leaf_forms[leaf][feature_variables[k]],
                     &rows[k * (1 + stage->tree.inputs)]);
        }
    }
}

/* logits: [action_count], all 0 so far */
static void fill_logits(const gt_rules *rules, const gt_leaf *leaf, int action_start,
                        float *logits) {
    const int count = 1 + leaf->fallback_count;
    const float gap = fminf(LOGIT_GAP, MAX_LOGIT / (float)count);
    for (int rank = 0; rank < count; rank++) {
        logits[gt_leaf_preference(rules, leaf, rank) - action_start] = gap * (float)(count - rank);
    }
}

static void fill_decision_stage(const gt_rules *rules, const gt_stage *stage,
                                const symbolic_tree *tree, const int *variables,
                                const gt_spaces *spaces) {
    fill_gates(stage, tree, variables);
    for (int leaf = 0; leaf < tree->leaves; leaf++) {
        if (!spaces->continuous) {
            fill_logits(rules, &tree->ends[leaf]->leaf, spaces->action_start,
                        &stage->leaves[leaf * spaces->action_count]);
            continue;
        }
        float *rows = gt_stage_map(stage, leaf).weights;
        for (int k = 0; k < spaces->action_count; k++) {
            fill_row(&stage->tree, variables, tree->leaf_forms[leaf][k],
                     &rows[k * (1 + stage->tree.inputs)]);
        }
    }
}

/* Makes the soft model's policy: a CDT, or with NULL for `features` an SDT. */
static gt_status build_cascade(const rules_softener *softener, const symbolic_tree *features,
                               const symbolic_tree *decisions) {
    const gt_rules *rules = softener->rules;
    gt_model *soft = softener->soft;
    gt_stage_layout layout[2];
    int stage_count = 0;

    /* The features are the variables that the decisions read. With none, variable 0 stands in. */
    int feature_variables[GT_MAX_VARIABLES] = {0};
    if (features) {
        int feature_count = 0;
        for (int variable = 0; variable < softener->variable_count; variable++) {
            if (tree_reads(softener, decisions, variable)) {
                feature_variables[feature_count++] = variable;
            }
        }
        if (feature_count > GT_MAX_FEATURES) {
            return refuse_line(softener, &rules->statements[rules->first],
                               "the decisions read over 64 names");
        }
        layout[stage_count++] = (gt_stage_layout){.gates = features->gates,
                                                  .children = features->children,
                                                  .features = GT_MAX(1, feature_count),
                                                  .biased = true};
    }
    layout[stage_count++] = (gt_stage_layout){.gates = decisions->gates,
                                              .children = decisions->children,
                                              .linear_leaves = soft->spaces.continuous};
    GT_TRY(gt_cascade_create(layout, stage_count, rules->inputs, soft->spaces.action_count, 1,
                             &soft->arena, &soft->policy, softener->error));

    const gt_cascade *cascade = gt_as_cascade(soft->policy);
    if (features) {
        fill_feature_stage(&cascade->stages[0], features, feature_variables);
    }
    fill_decision_stage(rules, gt_cascade_decision(cascade), decisions,
                        features ? feature_variables : NULL, &soft->spaces);
    return GT_OK;
}

static gt_status soften(rules_softener *softener, bool lift) {
    const gt_rules *rules = softener->rules;
    const int spare_count =
        lift ? GT_MIN(GT_MAX_FEATURES, GT_MAX_VARIABLES - rules->variable_count) : 0;
    softener->variable_count = rules->variable_count + spare_count;
    symbolic_tree *features = GT_NEW(softener->arena, symbolic_tree, 1);
    symbolic_tree *decisions = GT_NEW(softener->arena, symbolic_tree, 1);
    GT_TRY(gt_arena_check(softener->arena, softener->error));
    GT_TRY(gt_walker_open(&softener->walker, rules, 0, softener->variable_count, softener->arena,
                          softener->error));

    int first_decision = rules->first;
    while (!gt_statement_can_return(rules, &rules->statements[first_decision])) {
        first_decision = rules->statements[first_decision].next;
    }
    GT_TRY(trace_tree(softener, features, rules->first, first_decision, GT_MAX_GATES));
    const int max_decision_gates = GT_MAX_PATHS / features->leaves - 1;
    GT_TRY(trace_tree(softener, decisions, first_decision, GT_NONE, max_decision_gates));

    bool has_features = first_decision != rules->first;
    if (decisions->gates <= spare_count && has_oblique_gate(softener, decisions)) {
        GT_TRY(lift_decisions(softener, features, decisions));
        has_features = true;
    }
    GT_TRY(build_cascade(softener, has_features ? features : NULL, decisions));

    const gt_policy *policy = softener->soft->policy;
    if (gt_first_not_finite(policy->parameters, policy->parameter_count) >= 0) {
        return GT_REFUSE(softener->error,
                         "%s has a number too large to learn with; use a larger unit",
                         softener->where);
    }
    return GT_OK;
}

gt_status gt_soften(const gt_rules *rules, const gt_model *like, const char *where, bool lift,
                    gt_model **soft, gt_error *error) {
    gt_arena arena = {0};
    rules_softener softener = {.rules = rules, .where = where, .arena = &arena, .error = error};
    GT_TRY(gt_model_create(like->env, &like->spaces, &softener.soft, error));
    const gt_status status = soften(&softener, lift);
    gt_arena_free(&arena);
    if (status != GT_OK) {
        gt_model_free(softener.soft);
        return status;
    }
    *soft = softener.soft;
    return GT_OK;
}
