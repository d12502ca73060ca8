#include "harden/selection.h"

#include "harden/formula/select.h"
#include "harden/limits.h"
#include "harden/rounding.h"
#include "harden/simplify.h"
#include "rules/passes/normalize.h"
#include "rules/passes/tidy.h"

/* At least this many of the best get a full evaluation after the first, rough one. */
enum { FULLY_EVALUATED = 3 };

/* By return, the budget goes to ever fewer candidates. The shares of --search-steps add up to a
 * little under 1, which leaves some for the full evaluations. */
static const double SCREENING_SHARE = 0.06;
enum { MIN_SCREENING_EPISODES = 4, MAX_SCREENING_EPISODES = 256 };
static const double FINALISTS_SHARE = 0.24;
static const double BEST_TWO_SHARE = 0.16;
static const double BEST_SHARE = 0.12;
static const double FIRST_SIMPLIFY_SHARE = 0.14;
static const double SIMPLIFIED_SHARE = 0.12;
static const double LAST_SIMPLIFY_SHARE = 0.08;

/* By agreement, the finalists are those within this much of the best. */
static const double FAITHFUL_MARGIN = 0.01;
enum { MAX_FAITHFUL_FINALISTS = 12 };
static const double COMPARISON_SHARE = 0.08;
enum { MIN_COMPARISON_EPISODES = 8, MAX_COMPARISON_EPISODES = 1000 };

/* Rules whose return is this many standard deviations below the teacher's get a short search. */
static const double RETURN_SHORTFALL = 0.1;
static const double CATCH_UP_SHARE = 0.08; /* for the best two, and again for the winner */
static const double CATCH_UP_RADIUS = 0.3; /* as a share of --search-radius */

/* A part that adds less agreement than this is idle, and takes up conditions that growth needs. */
static const double IDLE_AGREEMENT = 0.0005;

/* The lowest objective that a simpler version of these rules may have. */
static double lowest_acceptable(const gt_evaluator *evaluator, const gt_evaluation *evaluation) {
    return gt_evaluator_objective(evaluator, evaluation) -
           gt_evaluator_slack(evaluator, evaluation);
}

static gt_status cut_to_limits(gt_evaluator *evaluator, gt_candidate *candidates, int count,
                               int max_conditions, gt_error *error) {
    for (int i = 0; i < count; i++) {
        gt_rules_tidy(candidates[i].rules);
        GT_TRY(gt_cut_to_limits(evaluator, candidates[i].rules, max_conditions, error));
    }
    return GT_OK;
}

gt_status gt_rank_by_agreement(gt_evaluator *evaluator, gt_candidate *candidates, int count,
                               int new_count, int max_conditions, gt_error *error) {
    const int first_new = count - new_count;
    GT_TRY(cut_to_limits(evaluator, &candidates[first_new], new_count, max_conditions, error));
    double best_agreement = -INFINITY;
    for (int i = 0; i < count; i++) {
        gt_evaluation *evaluation = &candidates[i].evaluation;
        GT_TRY(gt_evaluator_evaluate(evaluator, candidates[i].rules, 0, evaluation, error));
        best_agreement = fmax(best_agreement, evaluation->agreement);
    }
    for (int i = first_new; i < count; i++) {
        gt_evaluation *evaluation = &candidates[i].evaluation;
        /* Those far behind will not grow, and are not worth the time. */
        if (evaluation->agreement >= best_agreement - FAITHFUL_MARGIN) {
            GT_TRY(gt_simplify(evaluator, candidates[i].rules, evaluation,
                               evaluation->agreement - IDLE_AGREEMENT, 0, error));
        }
    }
    gt_candidates_sort(evaluator, candidates, count);
    return GT_OK;
}

/* Simplifies the winner, searches to win back what that cost, simplifies again and rounds. */
static gt_status finish_by_return(gt_evaluator *evaluator, gt_candidate *winner, gt_random *random,
                                  gt_error *error) {
    gt_rules *rules = winner->rules;
    gt_evaluation *evaluation = &winner->evaluation;
    double lowest = lowest_acceptable(evaluator, evaluation);
    GT_TRY(gt_simplify(evaluator, rules, evaluation, lowest, FIRST_SIMPLIFY_SHARE, error));
    /* Simplifying changes the coordinates, so the search hands on only its step size. */
    const double radius =
        fmin(gt_search_radius(winner->search), evaluator->settings->search_radius);
    GT_TRY(gt_candidates_start_searches(evaluator, winner, 1, radius, random, error));
    GT_TRY(gt_candidates_search(evaluator, winner, 1, SIMPLIFIED_SHARE, error));
    lowest = fmax(lowest, lowest_acceptable(evaluator, evaluation));
    GT_TRY(gt_simplify(evaluator, rules, evaluation, lowest, LAST_SIMPLIFY_SHARE, error));
    lowest = fmin(lowest, lowest_acceptable(evaluator, evaluation));
    return gt_round(evaluator, rules, evaluation, lowest, error);
}

/* Agreement says little about return, so the candidates compete by return from the first. */
static gt_status select_by_return(gt_evaluator *evaluator, gt_candidate *candidates, int count,
                                  gt_random random, gt_error *error) {
    const int screening_episodes = gt_evaluator_episodes_within(
        evaluator, SCREENING_SHARE / count, MIN_SCREENING_EPISODES, MAX_SCREENING_EPISODES);
    GT_TRY(gt_candidates_evaluate(evaluator, candidates, count, screening_episodes, "refitted",
                                  error));
    if (gt_makes_formulas(evaluator)) {
        return gt_select_formula_by_return(evaluator, candidates, count, random, error);
    }

    int finalists = GT_MIN(count, evaluator->settings->finalists);
    const int evaluated = GT_MIN(count, GT_MAX(FULLY_EVALUATED, finalists));
    GT_TRY(
        gt_candidates_evaluate(evaluator, candidates, evaluated, evaluator->episodes, NULL, error));
    if (gt_evaluator_is_flawless(evaluator, &candidates[0].evaluation)) {
        finalists = 1;
    }
    GT_TRY(gt_candidates_start_searches(evaluator, candidates, finalists,
                                        evaluator->settings->search_radius, &random, error));
    GT_TRY(gt_candidates_search(evaluator, candidates, finalists, FINALISTS_SHARE, error));
    GT_TRY(
        gt_candidates_search(evaluator, candidates, GT_MIN(finalists, 2), BEST_TWO_SHARE, error));
    GT_TRY(gt_candidates_search(evaluator, candidates, 1, BEST_SHARE, error));
    return finish_by_return(evaluator, &candidates[0], &random, error);
}

/* Searches for a higher return among rules that keep the evaluator's minimum agreement. */
static gt_status catch_up_with_teacher(gt_evaluator *evaluator, gt_candidate *candidates, int count,
                                       gt_random random, gt_error *error) {
    evaluator->by_return = true;
    gt_monitor_begin(evaluator->monitor, "choosing", "steps", 0, evaluator->settings->search_steps);
    gt_candidates_sort(evaluator, candidates, count);
    GT_TRY(gt_candidates_evaluate(evaluator, candidates, GT_MIN(count, FULLY_EVALUATED),
                                  evaluator->episodes, NULL, error));
    const int searched = GT_MIN(count, 2);
    GT_TRY(gt_candidates_start_searches(evaluator, candidates, searched,
                                        CATCH_UP_RADIUS * evaluator->settings->search_radius,
                                        &random, error));
    GT_TRY(gt_candidates_search(evaluator, candidates, searched, CATCH_UP_SHARE, error));
    GT_TRY(gt_candidates_search(evaluator, candidates, 1, CATCH_UP_SHARE, error));
    return gt_candidate_round(evaluator, &candidates[0], error);
}

/* Simplifying and rounding may each cost the slack. */
static gt_status simplify_and_round(gt_evaluator *evaluator, gt_candidate *candidate,
                                    gt_error *error) {
    if (gt_makes_formulas(evaluator)) {
        return gt_candidate_round(evaluator, candidate, error);
    }
    gt_evaluation *evaluation = &candidate->evaluation;
    const double lowest = lowest_acceptable(evaluator, evaluation);
    GT_TRY(gt_simplify(evaluator, candidate->rules, evaluation, lowest, 0, error));
    return gt_round(evaluator, candidate->rules, evaluation,
                    lowest - gt_evaluator_slack(evaluator, evaluation), error);
}

/* The higher return wins. Where returns are equal or there are none, the fewer conditions win, if
 * their agreement is about as high. */
static void move_winner_first(const gt_evaluator *evaluator, gt_candidate *finalists, int count) {
    const double min_agreement = lowest_acceptable(evaluator, &finalists[0].evaluation);
    for (int i = 1; i < count; i++) {
        const gt_evaluation *challenger = &finalists[i].evaluation;
        const gt_evaluation *best = &finalists[0].evaluation;
        if (challenger->return_mean < best->return_mean) {
            continue;
        }
        const bool is_smaller = challenger->size.conditions < best->size.conditions &&
                                challenger->agreement >= min_agreement;
        if (challenger->return_mean > best->return_mean || is_smaller) {
            const gt_candidate former = finalists[0];
            finalists[0] = finalists[i];
            finalists[i] = former;
        }
    }
}

static gt_status select_by_agreement(gt_evaluator *evaluator, gt_candidate *candidates, int count,
                                     gt_random random, gt_error *error) {
    GT_TRY(gt_candidates_evaluate(evaluator, candidates, count, 0, "refitted", error));
    if (gt_makes_formulas(evaluator)) {
        GT_TRY(gt_select_formulas_by_agreement(evaluator, candidates, &count, error));
    }
    const double faithful = candidates[0].evaluation.agreement - FAITHFUL_MARGIN;
    int finalists = 0;
    while (finalists < GT_MIN(count, MAX_FAITHFUL_FINALISTS) &&
           candidates[finalists].evaluation.agreement >= faithful) {
        GT_TRY(simplify_and_round(evaluator, &candidates[finalists], error));
        finalists++;
    }
    const int episodes = gt_evaluator_episodes_within(
        evaluator, COMPARISON_SHARE / finalists, MIN_COMPARISON_EPISODES, MAX_COMPARISON_EPISODES);
    GT_TRY(gt_candidates_evaluate(evaluator, candidates, finalists, episodes, "simplified", error));
    move_winner_first(evaluator, candidates, finalists);

    const gt_evaluation *best = &candidates[0].evaluation;
    evaluator->min_agreement = fmin(faithful, best->agreement);
    if (best->return_mean < evaluator->teacher_return - RETURN_SHORTFALL * best->return_std) {
        GT_TRY(catch_up_with_teacher(evaluator, candidates, finalists, random, error));
    }
    return GT_OK;
}

gt_status gt_select_rules(gt_evaluator *evaluator, gt_candidate *candidates, int count,
                          gt_random random, gt_error *error) {
    for (int i = 0; i < count && gt_makes_formulas(evaluator); i++) {
        GT_TRY(gt_rules_normalize(candidates[i].rules, &candidates[i].arena, &candidates[i].rules,
                                  error));
    }
    GT_TRY(cut_to_limits(evaluator, candidates, count, evaluator->settings->max_conditions, error));
    if (evaluator->by_return) {
        GT_TRY(select_by_return(evaluator, candidates, count, random, error));
    } else {
        GT_TRY(select_by_agreement(evaluator, candidates, count, random, error));
    }
    return GT_OK;
}
