/* Tracing linear rules into trees. Each path through them is one leaf. */
#include "policy/cascade/softener.h"
#include "rules/evaluate.h"

#include <string.h>

/* A path may have this many gates, which bounds the recursion. */
enum { MAX_PATH_GATES = 1000 };

/* Adds a gate with that margin, and gives its children. */
static gt_status add_gate(gt_softener *softener, const gt_statement *statement, double *margin,
                          gt_children **children) {
    gt_symbolic_tree *tree = softener->tree;
    if (tree->gates == softener->max_gates || softener->depth == MAX_PATH_GATES) {
        return gt_softener_refuse(softener, statement,
                                  "the rules have too many paths through them; shorten them");
    }
    const int gate = tree->gates++;
    tree->gate_forms[gate] = margin;
    *softener->next_node = gate;
    *children = &tree->children[gate];
    return GT_OK;
}

/* Moves the margin of one side of an == or a != by half a unit. */
static gt_status widen_equality(const gt_softener *softener, const gt_statement *statement,
                                double *margin) {
    for (int i = 0; i <= softener->variable_count; i++) {
        if (margin[i] != floor(margin[i])) {
            return gt_softener_refuse(softener, statement,
                                      "== and != need whole numbers; use < and > instead");
        }
    }
    margin[0] += 0.5;
    return GT_OK;
}

static bool is_constant(const gt_softener *softener, const double *form) {
    for (int i = 0; i < softener->variable_count; i++) {
        if (form[1 + i] != 0) {
            return false;
        }
    }
    return true;
}

static gt_status trace_condition(gt_softener *softener, const gt_fork *fork, int index,
                                 bool is_upper_gate);

/* Goes on after a condition has held or failed: with the next one that counts, or a branch. */
static gt_status trace_outcome(gt_softener *softener, const gt_fork *fork, int index, bool held) {
    const int next = gt_test_next(softener->rules, fork->statement, index, held);
    if (next == fork->statement->condition_count) {
        return gt_walk_branch(&softener->walker, fork, held);
    }
    return trace_condition(softener, fork, next, false);
}

/* A condition is a gate, and each outcome gets its own copy of what follows. An == or a != is two
 * gates, half a unit below and above the value. */
static gt_status trace_condition(gt_softener *softener, const gt_fork *fork, int index,
                                 bool is_upper_gate) {
    const gt_statement *statement = fork->statement;
    const gt_condition *condition = gt_statement_condition(softener->rules, statement, index);
    const gt_comparison comparison = condition->comparison;
    const bool is_equality = !gt_comparison_is_order(comparison);

    /* A gate takes its first child above zero, so <= and >= are the second child of > and <. */
    const bool is_negated = comparison == GT_AT_MOST || comparison == GT_AT_LEAST;
    const double sign =
        comparison == GT_BELOW || comparison == GT_AT_LEAST || is_upper_gate ? -1 : 1;
    double *margin = gt_softener_form(softener);
    GT_TRY(gt_arena_check(softener->arena, softener->error));
    gt_walker_difference(&softener->walker, condition, sign, margin);
    if (softener->skips_settled && is_constant(softener, margin)) {
        return trace_outcome(softener, fork, index, gt_compare(sign * margin[0], comparison, 0));
    }
    if (is_equality) {
        GT_TRY(widen_equality(softener, statement, margin));
    }
    gt_children *children = NULL;
    GT_TRY(add_gate(softener, statement, margin, &children));

    softener->depth++;
    softener->next_node = is_negated ? &children->second : &children->first;
    if (is_equality && !is_upper_gate) {
        GT_TRY(trace_condition(softener, fork, index, true));
    } else {
        GT_TRY(trace_outcome(softener, fork, index, comparison != GT_UNEQUAL));
    }
    softener->next_node = is_negated ? &children->first : &children->second;
    GT_TRY(trace_outcome(softener, fork, index, comparison == GT_UNEQUAL));
    softener->depth--;
    return GT_OK;
}

static gt_status visit_fork(void *context, const gt_fork *fork) {
    return trace_condition(context, fork, 0, false);
}

/* Returns room for the leaf's forms, or NULL. */
static double **add_leaf(gt_softener *softener, const gt_statement *statement, int form_count) {
    gt_symbolic_tree *tree = softener->tree;
    const int leaf = tree->leaves++;
    *softener->next_node = ~leaf;
    tree->ends[leaf] = statement;
    tree->leaf_forms[leaf] = GT_NEW(softener->arena, double *, form_count);
    return tree->leaf_forms[leaf];
}

static gt_status visit_feature_leaf(void *context, const gt_statement *statement) {
    gt_softener *softener = context;
    const gt_path_walker *walker = &softener->walker;
    double **forms = add_leaf(softener, statement, softener->variable_count);
    GT_TRY(gt_arena_check(softener->arena, softener->error));
    for (int variable = 0; variable < softener->rules->variable_count; variable++) {
        forms[variable] = walker->initial[variable];
        /* The walker will write over an assigned form on its next path. */
        if (walker->forms[variable] != walker->initial[variable]) {
            forms[variable] = gt_softener_form(softener);
            GT_TRY(gt_arena_check(softener->arena, softener->error));
            memcpy(forms[variable], walker->forms[variable],
                   (size_t)walker->width * sizeof(double));
        }
    }
    return GT_OK;
}

/* Sets `form` to one dimension of a continuous action, scaled as the soft model's output is. Its
 * bounds are the task's, since narrower ones have been unfolded. */
static void trace_expression(const gt_softener *softener, const gt_statement *statement,
                             int dimension, double *form) {
    const gt_model *soft = softener->soft;
    const gt_expression *expression =
        gt_leaf_expression(softener->rules, &statement->leaf, dimension);
    const float centre = soft->mean[soft->spaces.observation_count + dimension];
    const float scale = soft->scale[soft->spaces.observation_count + dimension];
    if (gt_sum_is_number(softener->rules, expression->sum)) {
        form[0] = gt_expression_value(softener->rules, expression, NULL);
    } else {
        gt_walker_sum(&softener->walker, expression->sum, form);
    }
    form[0] -= centre;
    for (int i = 0; i <= softener->variable_count; i++) {
        form[i] /= scale;
    }
}

static gt_status visit_decision_leaf(void *context, const gt_statement *statement) {
    gt_softener *softener = context;
    double **forms = add_leaf(softener, statement, gt_softener_action_forms(softener));
    GT_TRY(gt_arena_check(softener->arena, softener->error));
    for (int k = 0; k < gt_softener_action_forms(softener); k++) {
        forms[k] = gt_softener_form(softener);
        GT_TRY(gt_arena_check(softener->arena, softener->error));
        trace_expression(softener, statement, k, forms[k]);
    }
    return GT_OK;
}

static int node_number(const gt_symbolic_tree *tree, int child) {
    return child < 0 ? tree->gates + ~child : child;
}

gt_status gt_softener_trace(gt_softener *softener, gt_symbolic_tree *tree, int first, int stop,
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
