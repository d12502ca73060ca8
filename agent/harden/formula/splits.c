#include "harden/formula/splits.h"

#include "harden/formula/best_split.h"

enum { MAX_STATES = 10000 };

typedef struct {
    const gt_formula_workspace *workspace;
    gt_splitter splitter;
    int state_count;
    const gt_leaf **reached; /* [state_count] */
    const float **in_leaf;   /* [state_count]: scratch */
    gt_trial *found;         /* [GT_SPLIT_KINDS * statement_count], ranked by minus their gain */
    int found_count;
} leaf_search;

static void find_leaves(const leaf_search *search) {
    const gt_formula_workspace *workspace = search->workspace;
    double values[GT_MAX_VARIABLES] = {0};
    for (int index = 0; index < search->state_count; index++) {
        const float *state = gt_sample_spaced(workspace->states, index, search->state_count);
        for (int i = 0; i < workspace->rules->inputs; i++) {
            values[i] = state[i];
        }
        search->reached[index] = gt_rules_run(workspace->rules, values, NULL);
    }
}

static void split_leaf(void *context, int statement) {
    leaf_search *search = context;
    const gt_rules *rules = search->workspace->rules;
    const gt_leaf *leaf = &rules->statements[statement].leaf;
    int count = 0;
    for (int index = 0; index < search->state_count; index++) {
        if (search->reached[index] == leaf) {
            search->in_leaf[count++] =
                gt_sample_spaced(search->workspace->states, index, search->state_count);
        }
    }
    if (count == 0) {
        return;
    }
    gt_found_split found[GT_SPLIT_KINDS];
    gt_find_best_splits(&search->splitter, search->in_leaf, count,
                        leaf->action - rules->action_start, found);
    for (int kind = 0; kind < GT_SPLIT_KINDS; kind++) {
        const gt_rewrite rewrite = {.kind = GT_SPLIT_LEAF,
                                    .statement = statement,
                                    .action = rules->action_start + found[kind].action,
                                    .split = found[kind].split};
        search->found[search->found_count++] =
            (gt_trial){.rewrite = rewrite, .rank = -found[kind].gain};
    }
}

gt_status gt_find_splits(gt_formula_workspace *workspace, gt_rewrite *rewrites, int *count,
                         gt_error *error) {
    const gt_rules *rules = workspace->rules;
    const int wanted = *count;
    *count = 0;
    if (rules->leaf_kind != GT_RETURNS_ACTION || rules->has_masks) {
        return GT_OK;
    }
    gt_arena *arena = &workspace->arena;
    const int state_count = GT_MIN(MAX_STATES, workspace->states->count);
    leaf_search search = {.workspace = workspace,
                          .state_count = state_count,
                          .reached = GT_NEW(arena, const gt_leaf *, state_count),
                          .in_leaf = GT_NEW(arena, const float *, state_count),
                          .found =
                              GT_NEW(arena, gt_trial, GT_SPLIT_KINDS * rules->statement_count)};
    GT_TRY(gt_splitter_open(&search.splitter, rules->inputs,
                            workspace->evaluator->spaces->action_count, arena, error));
    find_leaves(&search);
    gt_rules_visit(rules, rules->first, split_leaf, &search);
    gt_trials_sort(search.found, search.found_count);
    for (; *count < GT_MIN(wanted, search.found_count) && search.found[*count].rank < 0; ++*count) {
        rewrites[*count] = search.found[*count].rewrite;
    }
    return GT_OK;
}
