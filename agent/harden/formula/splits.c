#include "harden/formula/splits.h"

#include "harden/formula/best_split.h"
#include "harden/formula/linear_split.h"
#include "harden/simplify.h"
#include "rules/passes/expand.h"

#include <string.h>

enum { MAX_STATES = 10000, MAX_CONTINUOUS_STATES = 4000, MAX_EXPANDED_OPERATIONS = 200 };
/* That of a threshold on one input, in the units of gt_complexity(). */
static const double MIN_TEST_COMPLEXITY = 2.5;
/* A term of a new leaf starts only if it promises this share of its penalty. */
static const double MIN_SHARE_OF_PENALTY = 0.3;

typedef struct {
    gt_formula_workspace *workspace;
    double penalty;     /* in states */
    gt_journal_key key; /* a digest of the rules and the states */
    gt_splitter splitter;
    gt_taped_loss loss;
    int *reached;          /* [states]: the return that each comes to */
    const float **in_leaf; /* [states]: those of the leaf at hand */
    int in_leaf_count;
    gt_trial *found; /* [GT_SPLIT_KINDS * statement_count], ranked by minus their gain */
    int found_count;
} leaf_search;

static void find_leaves(leaf_search *search) {
    const gt_rules *rules = search->loss.rules;
    for (int index = 0; index < search->loss.sample_count; index++) {
        gt_tape_run(&search->loss.tape, gt_taped_loss_sample(&search->loss, index), GT_NONE);
        int statement = 0;
        while (&rules->statements[statement].leaf != search->loss.tape.leaf) {
            statement++;
        }
        search->reached[index] = statement;
    }
}

static void add_split(leaf_search *search, gt_rewrite rewrite, double gain) {
    search->found[search->found_count++] = (gt_trial){.rewrite = rewrite, .rank = -gain};
}

static bool is_possible(const gt_rules *rules, const gt_found_split *found) {
    const int *inputs = found->split.inputs;
    return GT_MIN(inputs[0], inputs[1]) >= 0 && GT_MAX(inputs[0], inputs[1]) < rules->inputs &&
           found->action >= 0 && found->action < rules->outputs;
}

/* found: [GT_SPLIT_KINDS] */
static void find_best_splits_once(leaf_search *search, int statement, gt_found_split *found) {
    const gt_rules *rules = search->loss.rules;
    gt_journal *journal = search->workspace->evaluator->journal;
    gt_journal_key key = search->key;
    gt_journal_key_add(&key, &statement, sizeof statement);
    const gt_journal_part part = GT_JOURNAL_ARRAY(found, GT_SPLIT_KINDS);
    if (!gt_journal_read(journal, key, &part, 1) || !is_possible(rules, &found[GT_AXIS_SPLIT]) ||
        !is_possible(rules, &found[GT_OBLIQUE_SPLIT])) {
        gt_find_best_splits(&search->splitter, search->in_leaf, search->in_leaf_count,
                            rules->statements[statement].leaf.action - rules->action_start, found);
        gt_journal_write_soon(journal, key, &part, 1);
    }
}

static void split_discrete_leaf(leaf_search *search, int statement) {
    const gt_rules *rules = search->loss.rules;
    gt_found_split found[GT_SPLIT_KINDS];
    find_best_splits_once(search, statement, found);
    for (int kind = 0; kind < GT_SPLIT_KINDS; kind++) {
        const gt_rewrite rewrite = {.kind = GT_SPLIT_LEAF,
                                    .statement = statement,
                                    .action = rules->action_start + found[kind].action,
                                    .split = found[kind].split};
        add_split(search, rewrite, found[kind].gain);
    }
}

static double weight_in_sum(const gt_rules *rules, gt_sum sum, int input) {
    for (int i = sum.first; i < sum.first + sum.count; i++) {
        if (rules->terms[i].variable == input) {
            return rules->terms[i].weight;
        }
    }
    return 0;
}

/* What one side of a split adds to one action's sum. */
typedef struct {
    gt_sum sum;
    double *weights; /* [1 + regressor_count] */
    double min_size; /* the mean square that a term must reach on this side, to earn its penalty */
} sum_correction;

/* The mean square of the correction, as if the regressors were uncorrelated. */
static double size_of(const gt_linear_splits *found, sum_correction correction) {
    double mean = correction.weights[0];
    double variance = 0;
    for (int i = 0; i < found->regressor_count; i++) {
        const gt_moments *input = &found->moments[found->regressors[i]];
        mean += correction.weights[1 + i] * input->mean;
        variance += pow(correction.weights[1 + i] * gt_moments_std(input), 2);
    }
    return mean * mean + variance;
}

/* Makes the correction cancel each term that it would leave too small to pay. */
static void cancel_small_terms(const gt_rules *rules, const gt_linear_splits *found,
                               sum_correction correction) {
    for (int i = 0; i < found->regressor_count; i++) {
        const gt_moments *input = &found->moments[found->regressors[i]];
        const double former = weight_in_sum(rules, correction.sum, found->regressors[i]);
        const double weight = former + correction.weights[1 + i];
        if (pow(weight * gt_moments_std(input), 2) <= MIN_SHARE_OF_PENALTY * correction.min_size) {
            correction.weights[0] += weight * input->mean;
            correction.weights[1 + i] = -former;
        }
    }
}

/* An action gets no correction at all, and so keeps one sum, unless a second would pay. */
static void trim_corrections(const leaf_search *search, const gt_leaf *leaf,
                             const gt_linear_splits *found, const gt_linear_split *split) {
    const gt_rules *rules = search->loss.rules;
    const int columns = 1 + found->regressor_count;
    for (int k = 0; k < rules->outputs; k++) {
        const gt_sum sum = gt_leaf_expression(rules, leaf, k)->sum;
        sum_correction sides[2];
        double terms_earned = 0;
        for (int side = 0; side < 2; side++) {
            sides[side] = (sum_correction){
                .sum = sum,
                .weights = &split->corrections[(side * rules->outputs + k) * columns],
                .min_size =
                    search->penalty / (search->loss.action_weights[k] * split->counts[side])};
            terms_earned += size_of(found, sides[side]) / sides[side].min_size;
        }
        const bool pays = terms_earned > MIN_SHARE_OF_PENALTY * gt_sum_count_terms(rules, sum);
        for (int side = 0; side < 2; side++) {
            if (pays) {
                cancel_small_terms(rules, found, sides[side]);
            } else {
                memset(sides[side].weights, 0, (size_t)columns * sizeof(double));
            }
        }
    }
}

static gt_status split_linear_leaf(leaf_search *search, int statement, gt_error *error) {
    gt_arena *arena = &search->workspace->arena;
    gt_linear_splits *found = GT_NEW(arena, gt_linear_splits, 1);
    GT_TRY(gt_arena_check(arena, error));
    GT_TRY(gt_find_linear_splits(&search->loss, search->in_leaf, search->in_leaf_count, arena,
                                 found, error));
    for (int kind = 0; kind < GT_SPLIT_KINDS; kind++) {
        const gt_linear_split *split = &found->splits[kind];
        /* A split that cannot pay even for its test is not worth a fit. */
        if (!(split->gain > MIN_TEST_COMPLEXITY * search->penalty)) {
            continue;
        }
        trim_corrections(search, &search->loss.rules->statements[statement].leaf, found, split);
        const gt_rewrite rewrite = {.kind = GT_SPLIT_LINEAR_LEAF,
                                    .statement = statement,
                                    .split = split->split,
                                    .corrections = {.inputs = found->regressors,
                                                    .input_count = found->regressor_count,
                                                    .weights = split->corrections}};
        add_split(search, rewrite, split->gain);
    }
    return GT_OK;
}

static gt_status split_leaves(leaf_search *search, gt_error *error) {
    const gt_rules *rules = search->loss.rules;
    for (int statement = 0; statement < rules->statement_count; statement++) {
        search->in_leaf_count = 0;
        for (int index = 0; index < search->loss.sample_count; index++) {
            if (search->reached[index] == statement) {
                search->in_leaf[search->in_leaf_count++] =
                    gt_taped_loss_sample(&search->loss, index);
            }
        }
        if (search->in_leaf_count == 0) {
            continue;
        }
        if (rules->leaf_kind == GT_RETURNS_ACTION) {
            split_discrete_leaf(search, statement);
        } else {
            GT_TRY(split_linear_leaf(search, statement, error));
        }
    }
    return GT_OK;
}

/* In normal form, the branches of continuous rules assign the action, and share one return. This
 * gives each its own, unless tests that follow one another would be repeated. */
static gt_status separate_leaves(gt_formula_workspace *workspace, gt_rules **tree,
                                 gt_error *error) {
    const gt_rules *rules = workspace->rules;
    const int conditions = gt_rules_size(rules).conditions;
    *tree = workspace->rules;
    if (rules->leaf_kind == GT_RETURNS_ACTION || conditions == 0 ||
        gt_rules_count_expanded_leaves(rules) > conditions + 1 ||
        gt_rules_count_expanded_operations(rules) > MAX_EXPANDED_OPERATIONS) {
        return GT_OK;
    }
    return gt_rules_expand_branches(rules, &workspace->arena, tree, error);
}

/* A second linear leaf has many numbers, so older terms may have to make room for it. */
static gt_status make_split(gt_formula_workspace *workspace, const gt_rules *rules, gt_trial *trial,
                            gt_error *error) {
    const gt_harden_settings *settings = workspace->evaluator->settings;
    GT_TRY(gt_rewrites_apply(rules, &trial->rewrite, 1, workspace->inputs, &workspace->arena,
                             &trial->rules, error));
    if (trial->rewrite.kind != GT_SPLIT_LINEAR_LEAF) {
        return GT_OK;
    }
    return gt_shrink_to(workspace->evaluator, trial->rules, settings->max_conditions,
                        settings->max_numbers, error);
}

static bool can_split(const gt_formula_workspace *workspace) {
    const gt_rules *rules = workspace->rules;
    if (rules->leaf_kind == GT_RETURNS_EXPRESSIONS) {
        return gt_rules_size(rules).conditions < workspace->evaluator->settings->max_conditions;
    }
    return rules->leaf_kind == GT_RETURNS_ACTION && !rules->has_masks;
}

gt_status gt_find_splits(gt_formula_workspace *workspace, double penalty, gt_trial *trials,
                         int *count, gt_error *error) {
    const gt_spaces *spaces = workspace->evaluator->spaces;
    const int wanted = *count;
    *count = 0;
    if (!can_split(workspace)) {
        return GT_OK;
    }
    gt_rules *rules = NULL;
    GT_TRY(separate_leaves(workspace, &rules, error));
    gt_arena *arena = &workspace->arena;
    const int state_count =
        GT_MIN(spaces->continuous ? MAX_CONTINUOUS_STATES : MAX_STATES, workspace->states->count);
    leaf_search search = {.workspace = workspace,
                          .penalty = penalty * state_count,
                          .reached = GT_NEW(arena, int, state_count),
                          .in_leaf = GT_NEW(arena, const float *, state_count),
                          .found =
                              GT_NEW(arena, gt_trial, GT_SPLIT_KINDS * rules->statement_count)};
    GT_TRY(gt_splitter_open(&search.splitter, rules->inputs, spaces->action_count, arena, error));
    GT_TRY(gt_taped_loss_open(&search.loss, rules, spaces, workspace->states, state_count, arena,
                              error));
    if (workspace->evaluator->journal) {
        search.key = gt_journal_key_for("splits");
        gt_journal_key_add_rules(&search.key, rules);
        gt_journal_key_add_samples(&search.key, workspace->states, GT_KEY_SAMPLES);
    }
    find_leaves(&search);
    GT_TRY(split_leaves(&search, error));
    gt_trials_sort(search.found, search.found_count);
    for (; *count < GT_MIN(wanted, search.found_count) && search.found[*count].rank < 0; ++*count) {
        trials[*count] = search.found[*count];
        GT_TRY(make_split(workspace, rules, &trials[*count], error));
    }
    return GT_OK;
}
