#include "harden/simplify.h"

#include "harden/saliency.h"
#include "harden/simplifier.h"

enum {
    NUMBERS_PER_CONDITION = 4, /* a condition is as much to read as this many numbers */
    RANKING_STATES = 4000,     /* on which the harm of each edit is estimated */
    MAX_PASSES = 3,
    /* When shrinking, one ranking serves one more edit for each this many that it lists. */
    RANKED_PER_EDIT = 64,
    ESTIMATED_PER_EDIT = 8 /* the same, for the terms of long sums */
};

/* An edit first plays an evaluation's episodes divided by this, unless those are too few. */
enum { SCREENING_DIVISOR = 8, MIN_SCREENING_EPISODES = 8 };
static const double SCREENING_STANDARD_ERRORS = 2.5;

/* The harm of an edit is the share of the states in which it loses a discrete action, or the R2
 * that it costs a continuous one. */

/* An edit that does less harm than this is not worth playing episodes for by itself. */
static const double NEGLIGIBLE_HARM = 0.001;
/* How far the estimate of an edit's harm may be off. */
static const double RANKING_ERROR = 0.001;
/* It is added to every harm, so that of the harmless edits the larger come first. */
static const double BASE_HARM = 1e-6;

/* How much there is to read in the rules. */
static int complexity(const gt_rules *rules) {
    const gt_size size = gt_rules_size(rules);
    return NUMBERS_PER_CONDITION * size.conditions + size.numbers + size.fallbacks;
}

/* Makes `edited` the rules with that edit, and returns how much complexity it saves. */
static int try_edit(gt_simplifier *simplifier, const gt_edit *edit) {
    gt_rules_assign(simplifier->edited, simplifier->rules);
    gt_edit_apply(simplifier->edited, edit);
    return complexity(simplifier->rules) - complexity(simplifier->edited);
}

/* Fallbacks count towards no size limit, so shrinking leaves them alone. */
typedef enum { BRANCH_EDITS, SHRINKING_EDITS, ALL_EDITS } edit_scope;

static bool is_in_scope(gt_edit_kind kind, edit_scope scope) {
    if (scope == BRANCH_EDITS) {
        return kind == GT_KEEP_THEN || kind == GT_KEEP_OTHERWISE;
    }
    return scope == ALL_EDITS || kind != GT_DROP_FALLBACK;
}

/* Puts first the edits that thin a long sum, with estimates for costs. */
static gt_status estimate_edits(gt_simplifier *simplifier, int listed, gt_error *error) {
    gt_edit *edits = simplifier->edits;
    int count = 0;
    for (int i = 0; i < listed; i++) {
        const gt_edit edit = edits[i];
        if (gt_edit_thins_long_sum(simplifier->evaluator, &edit)) {
            edits[i] = edits[count];
            edits[count++] = edit;
        }
    }
    simplifier->estimated_count = count;
    return gt_estimate_harms(simplifier->evaluator, simplifier->rules, &simplifier->states, edits,
                             count, error);
}

/* Lists the edits that save something, by rising cost: their harm for each unit that they save. */
static gt_status rank_edits(gt_simplifier *simplifier, edit_scope scope, gt_error *error) {
    GT_TRY(gt_simplifier_rescale(simplifier, error));
    gt_edit *edits = simplifier->edits;
    const int listed = gt_edits_list(simplifier->rules, &simplifier->profile, edits);
    const double before = gt_simplifier_agreement(simplifier, simplifier->rules, RANKING_STATES);
    simplifier->estimated_count = 0;
    if (scope != BRANCH_EDITS) {
        GT_TRY(estimate_edits(simplifier, listed, error));
    }
    simplifier->edit_count = simplifier->estimated_count;
    for (int i = simplifier->estimated_count; i < listed; i++) {
        gt_edit edit = edits[i];
        if (!is_in_scope(edit.kind, scope)) {
            continue;
        }
        const int saved = try_edit(simplifier, &edit);
        if (saved > 0) {
            const double harm =
                before - gt_simplifier_agreement(simplifier, simplifier->edited, RANKING_STATES);
            edit.cost = (harm + BASE_HARM) / saved;
            edits[simplifier->edit_count++] = edit;
        }
        GT_TRY(gt_monitor_advance(simplifier->evaluator->monitor, 0, error));
    }
    gt_edits_sort(edits, simplifier->edit_count);
    return GT_OK;
}

static bool is_within(const gt_rules *rules, int max_conditions, int max_numbers) {
    const gt_size size = gt_rules_size(rules);
    return size.conditions <= max_conditions && size.numbers <= max_numbers;
}

static gt_status shrink(gt_simplifier *simplifier, int max_conditions, int max_numbers,
                        gt_error *error) {
    gt_rules *rules = simplifier->rules;
    while (!is_within(rules, max_conditions, max_numbers)) {
        const bool has_too_many_conditions = gt_rules_size(rules).conditions > max_conditions;
        GT_TRY(rank_edits(simplifier, has_too_many_conditions ? BRANCH_EDITS : SHRINKING_EDITS,
                          error));
        const int count =
            GT_MIN(simplifier->edit_count, 1 + simplifier->edit_count / RANKED_PER_EDIT +
                                               simplifier->estimated_count / ESTIMATED_PER_EDIT);
        for (int i = 0; i < count && !is_within(rules, max_conditions, max_numbers); i++) {
            gt_edit_apply(rules, &simplifier->edits[i]);
        }
    }
    return GT_OK;
}

gt_status gt_shrink_to(gt_evaluator *evaluator, gt_rules *rules, int max_conditions,
                       int max_numbers, gt_error *error) {
    if (is_within(rules, max_conditions, max_numbers)) {
        return GT_OK;
    }
    gt_simplifier simplifier;
    gt_status status = gt_simplifier_open(&simplifier, evaluator, rules, error);
    if (status == GT_OK) {
        status = shrink(&simplifier, max_conditions, max_numbers, error);
    }
    gt_simplifier_close(&simplifier);
    return status;
}

/* Long sums have too many terms to evaluate each. So this makes the longest run of the first edits
 * that keeps the objective, which it finds by bisection. Of the other edits, it leaves in the list
 * those that thin no long sum. */
static gt_status edit_by_bisection(gt_simplifier *simplifier, gt_evaluation *evaluation,
                                   double min_objective, int64_t step_limit, gt_error *error) {
    const gt_evaluator *evaluator = simplifier->evaluator;
    gt_edit *edits = simplifier->edits;
    int made = 0;
    int too_many = simplifier->edit_count + 1;
    while (made + 1 < too_many && (!evaluator->by_return || evaluator->steps < step_limit)) {
        const int middle = (made + too_many) / 2;
        gt_rules_assign(simplifier->edited, simplifier->rules);
        gt_edits_apply(simplifier->edited, &edits[made], middle - made);
        bool is_accepted = false;
        GT_TRY(gt_simplifier_accept_if_good(simplifier, evaluation, min_objective, &is_accepted,
                                            error));
        if (is_accepted) {
            made = middle;
        } else {
            too_many = middle;
        }
    }
    int kept = 0;
    for (int i = made; i < simplifier->edit_count; i++) {
        if (!gt_edit_thins_long_sum(evaluator, &edits[i])) {
            edits[kept++] = edits[i];
        }
    }
    simplifier->edit_count = kept;
    return GT_OK;
}

/* Evaluates each edit, but for those whose estimated harm is plainly too great. */
static gt_status edit_by_agreement(gt_simplifier *simplifier, gt_evaluation *evaluation,
                                   double min_agreement, gt_error *error) {
    for (int i = 0; i < simplifier->edit_count; i++) {
        const int saved = try_edit(simplifier, &simplifier->edits[i]);
        const double harm = saved * simplifier->edits[i].cost;
        if (saved <= 0 || harm > evaluation->agreement - min_agreement + RANKING_ERROR) {
            continue;
        }
        bool is_accepted = false;
        GT_TRY(gt_simplifier_accept_if_good(simplifier, evaluation, min_agreement, &is_accepted,
                                            error));
    }
    return GT_OK;
}

/* Most edits that fail do so plainly, on the first few episodes of an evaluation. */
static gt_status screen_edit(const gt_simplifier *simplifier, const gt_evaluation *evaluation,
                             double min_return, bool *is_plainly_worse, gt_error *error) {
    gt_evaluator *evaluator = simplifier->evaluator;
    const int episodes = evaluator->episodes / SCREENING_DIVISOR;
    *is_plainly_worse = false;
    if (episodes < MIN_SCREENING_EPISODES) {
        return GT_OK;
    }
    gt_moments returns;
    GT_TRY(gt_evaluator_play(evaluator, &simplifier->edited, 1, NULL, episodes, &returns, error));
    const double noise = evaluation->return_std / sqrt(episodes);
    *is_plainly_worse = returns.mean < min_return - SCREENING_STANDARD_ERRORS * noise;
    return GT_OK;
}

/* Episodes are costly, so edits of negligible harm are made on trust and evaluated together. No
 * other edit is played once the evaluator's steps reach `step_limit`. */
static gt_status edit_by_return(gt_simplifier *simplifier, gt_evaluation *evaluation,
                                double min_return, int64_t step_limit, gt_error *error) {
    gt_evaluator *evaluator = simplifier->evaluator;
    bool is_accepted = false;
    for (int i = 0; i < simplifier->edit_count; i++) {
        if (try_edit(simplifier, &simplifier->edits[i]) <= 0) {
            continue;
        }
        if (gt_simplifier_agreement(simplifier, simplifier->edited, GT_ALL_STATES) >=
            gt_simplifier_agreement(simplifier, simplifier->evaluated, GT_ALL_STATES) -
                NEGLIGIBLE_HARM) {
            gt_rules_assign(simplifier->rules, simplifier->edited);
        } else if (evaluator->steps < step_limit) {
            bool is_plainly_worse = false;
            GT_TRY(screen_edit(simplifier, evaluation, min_return, &is_plainly_worse, error));
            if (is_plainly_worse) {
                continue;
            }
            GT_TRY(gt_simplifier_accept_if_good(simplifier, evaluation, min_return, &is_accepted,
                                                error));
            if (is_accepted) {
                gt_evaluator_record(evaluator, "simplified", evaluation);
            }
        }
    }
    return GT_OK;
}

/* Evaluates what has been saved since the last evaluation, and undoes it if it costs too much. */
static gt_status confirm_edits(gt_simplifier *simplifier, gt_evaluation *evaluation,
                               double min_objective, gt_error *error) {
    if (complexity(simplifier->rules) >= complexity(simplifier->evaluated)) {
        return GT_OK;
    }
    gt_rules_assign(simplifier->edited, simplifier->rules);
    gt_rules_assign(simplifier->rules, simplifier->evaluated);
    bool is_accepted = false;
    return gt_simplifier_accept_if_good(simplifier, evaluation, min_objective, &is_accepted, error);
}

static gt_status simplify(gt_simplifier *simplifier, gt_evaluation *evaluation,
                          double min_objective, int64_t step_limit, gt_error *error) {
    gt_evaluator *evaluator = simplifier->evaluator;
    for (int pass = 0; pass < MAX_PASSES; pass++) {
        const int size_before = complexity(simplifier->rules);
        if (pass > 0) {
            GT_TRY(gt_evaluator_collect_states(evaluator, simplifier->rules, &simplifier->states,
                                               error));
        }
        GT_TRY(rank_edits(simplifier, ALL_EDITS, error));
        if (simplifier->estimated_count > 0) {
            GT_TRY(edit_by_bisection(simplifier, evaluation, min_objective, step_limit, error));
        }
        if (evaluator->by_return) {
            GT_TRY(edit_by_return(simplifier, evaluation, min_objective, step_limit, error));
        } else {
            GT_TRY(edit_by_agreement(simplifier, evaluation, min_objective, error));
        }
        GT_TRY(confirm_edits(simplifier, evaluation, min_objective, error));
        if (complexity(simplifier->rules) >= size_before) {
            break;
        }
    }
    return GT_OK;
}

gt_status gt_simplify(gt_evaluator *evaluator, gt_rules *rules, gt_evaluation *evaluation,
                      double min_objective, double budget_share, gt_error *error) {
    const int64_t step_limit =
        evaluator->steps + (int64_t)(budget_share * (double)evaluator->settings->search_steps);
    gt_simplifier simplifier;
    gt_status status = gt_simplifier_open(&simplifier, evaluator, rules, error);
    if (status == GT_OK) {
        status = simplify(&simplifier, evaluation, min_objective, step_limit, error);
    }
    gt_simplifier_close(&simplifier);
    return status;
}
