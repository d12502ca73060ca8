/* The rules are first unfolded, so that they are linear. Then the statements before the first that
 * can return make the feature tree, and the rest the decision tree. */
#include "policy/cascade/soften.h"

#include "base/floats.h"
#include "policy/cascade/cascade.h"
#include "policy/cascade/softener.h"
#include "rules/passes/unfold.h"

#include <string.h>

/* The gap in logit between one preference of a leaf and the next, of which the last is above the
 * actions that it does not list. A long list has smaller gaps, to keep within MAX_LOGIT. */
static const float LOGIT_GAP = 4;
static const float MAX_LOGIT = 12;

static bool has_oblique_gate(const gt_softener *softener, const gt_symbolic_tree *tree) {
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
static gt_status lift_decisions(const gt_softener *softener, gt_symbolic_tree *features,
                                gt_symbolic_tree *decisions) {
    const int first_spare = softener->rules->variable_count;
    for (int gate = 0; gate < decisions->gates; gate++) {
        double *weights = &decisions->gate_forms[gate][1];
        for (int leaf = 0; leaf < features->leaves; leaf++) {
            double **forms = features->leaf_forms[leaf];
            double *lifted = gt_softener_form(softener);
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

static bool tree_reads(const gt_softener *softener, const gt_symbolic_tree *decisions,
                       int variable) {
    for (int gate = 0; gate < decisions->gates; gate++) {
        if (decisions->gate_forms[gate][1 + variable] != 0) {
            return true;
        }
    }
    for (int leaf = 0; leaf < decisions->leaves; leaf++) {
        for (int k = 0; k < gt_softener_action_forms(softener); k++) {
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

static void fill_gates(const gt_stage *stage, const gt_symbolic_tree *tree, const int *variables) {
    for (int gate = 0; gate < tree->gates; gate++) {
        fill_row(&stage->tree, variables, tree->gate_forms[gate],
                 &stage->tree.gates[gate * (1 + stage->tree.inputs)]);
    }
}

/* feature_variables: [stage->outputs] */
static void fill_feature_stage(const gt_stage *stage, const gt_symbolic_tree *tree,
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
                                const gt_symbolic_tree *tree, const int *variables,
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
static gt_status build_cascade(const gt_softener *softener, const gt_symbolic_tree *features,
                               const gt_symbolic_tree *decisions) {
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
            return gt_softener_refuse(softener, &rules->statements[rules->first],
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

static gt_status unfold(gt_softener *softener) {
    const gt_spaces *spaces = &softener->soft->spaces;
    if (!gt_rules_can_unfold(softener->rules, spaces)) {
        return GT_OK;
    }
    gt_rules *unfolded = NULL;
    GT_TRY(gt_rules_unfold(softener->rules, spaces, softener->where, softener->arena, &unfolded,
                           softener->error));
    softener->rules = unfolded;
    softener->skips_settled = true;
    return GT_OK;
}

static gt_status soften(gt_softener *softener, bool lift) {
    GT_TRY(unfold(softener));
    const gt_rules *rules = softener->rules;
    const int spare_count =
        lift ? GT_MIN(GT_MAX_FEATURES, GT_MAX_VARIABLES - rules->variable_count) : 0;
    softener->variable_count = rules->variable_count + spare_count;
    gt_symbolic_tree *features = GT_NEW(softener->arena, gt_symbolic_tree, 1);
    gt_symbolic_tree *decisions = GT_NEW(softener->arena, gt_symbolic_tree, 1);
    GT_TRY(gt_arena_check(softener->arena, softener->error));
    GT_TRY(gt_walker_open(&softener->walker, rules, 0, softener->variable_count, softener->arena,
                          softener->error));

    int first_decision = rules->first;
    while (!gt_statement_can_return(rules, &rules->statements[first_decision])) {
        first_decision = rules->statements[first_decision].next;
    }
    GT_TRY(gt_softener_trace(softener, features, rules->first, first_decision, GT_MAX_GATES));
    const int max_decision_gates = GT_MAX_PATHS / features->leaves - 1;
    GT_TRY(gt_softener_trace(softener, decisions, first_decision, GT_NONE, max_decision_gates));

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
    gt_softener softener = {.rules = rules, .where = where, .arena = &arena, .error = error};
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
