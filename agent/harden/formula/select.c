#include "harden/formula/select.h"

#include "harden/formula/scores.h"
#include "harden/formula/shorten.h"

/* Shares of --search-steps. Screening has had its own. */
static const double FINALISTS_SHARE = 0.12;
static const double SECOND_ROUND_SHARE = 0.14;
static const double SHORTENING_SHARE = 0.68;

/* The better half of the finalists are searched again, and at least this many. */
enum { MIN_SECOND_ROUND = 3 };

/* The searches of a formula that has been searched before start with this share of --search-radius.
 */
static const double LATER_RADIUS_SHARE = 0.6;

/* From one finalist to the next, the penalty grows by this factor. */
static const double PENALTY_GROWTH = 3;

/* By agreement, a tree is given up once a shortened formula leads it by this much. */
static const double OVERTAKING_R2 = 0.1;

static int best_under_penalty(const gt_candidate *candidates, int first, int count,
                              double penalty) {
    int best = first;
    double best_value = -INFINITY;
    for (int i = first; i < count; i++) {
        const gt_evaluation *evaluation = &candidates[i].evaluation;
        const double value = evaluation->return_mean - penalty * gt_complexity(evaluation->size);
        if (value > best_value) {
            best = i;
            best_value = value;
        }
    }
    return best;
}

static int first_formula(const gt_candidate *candidates, int first, int count) {
    for (int i = first; i < count; i++) {
        if (candidates[i].is_formula) {
            return i;
        }
    }
    return GT_NONE;
}

/* Short rules imitate badly, but are quick to search. So the next places go to formulas whatever
 * their return, and each further finalist is chosen under a higher penalty. */
static void choose_finalists(const gt_evaluator *evaluator, gt_candidate *candidates, int count,
                             int finalists) {
    double penalty = gt_evaluator_penalty(evaluator, &candidates[0].evaluation);
    for (int place = 1; place < finalists; place++) {
        int chosen = place <= GT_SCORE_FORMS ? first_formula(candidates, place, count) : GT_NONE;
        if (chosen == GT_NONE) {
            chosen = best_under_penalty(candidates, place, count, penalty);
        }
        gt_candidates_move_forward(candidates, chosen, place);
        penalty *= PENALTY_GROWTH;
    }
}

gt_status gt_select_formula_by_return(gt_evaluator *evaluator, gt_candidate *candidates, int count,
                                      gt_random random, gt_error *error) {
    const double radius = evaluator->settings->search_radius;
    int finalists = GT_MIN(count, evaluator->settings->finalists);
    choose_finalists(evaluator, candidates, count, finalists);
    GT_TRY(
        gt_candidates_evaluate(evaluator, candidates, finalists, evaluator->episodes, NULL, error));
    if (gt_evaluator_is_flawless(evaluator, &candidates[0].evaluation)) {
        finalists = 1;
    }
    GT_TRY(gt_candidates_start_searches(evaluator, candidates, finalists, radius, &random, error));
    GT_TRY(gt_candidates_search(evaluator, candidates, finalists, FINALISTS_SHARE, error));
    finalists = GT_MIN(finalists, GT_MAX(MIN_SECOND_ROUND, (finalists + 1) / 2));
    GT_TRY(gt_candidates_search(evaluator, candidates, finalists, SECOND_ROUND_SHARE, error));
    GT_TRY(gt_shorten_by_return(evaluator, candidates, finalists, SHORTENING_SHARE,
                                LATER_RADIUS_SHARE * radius, random, error));
    return gt_candidate_round(evaluator, &candidates[0], error);
}

gt_status gt_select_formulas_by_agreement(gt_evaluator *evaluator, gt_candidate *candidates,
                                          int *count, gt_error *error) {
    int kept = 1;
    for (int i = 1; i < *count; i++) {
        if (candidates[i].is_formula) {
            gt_candidates_move_forward(candidates, i, kept++);
        }
    }
    double best_agreement = -INFINITY;
    for (int i = 1; i < kept; i++) {
        GT_TRY(gt_shorten_by_agreement(evaluator, &candidates[i], error));
        best_agreement = fmax(best_agreement, candidates[i].evaluation.agreement);
    }
    /* For continuous actions the formulas have grown into trees by now. A refitted tree that they
     * have overtaken is longer, and would take long to find the same. */
    if (!evaluator->spaces->continuous || candidates[0].is_formula ||
        candidates[0].evaluation.agreement >= best_agreement - OVERTAKING_R2) {
        GT_TRY(gt_shorten_by_agreement(evaluator, &candidates[0], error));
    } else {
        kept--;
        for (int i = 0; i < kept; i++) {
            gt_candidates_move_forward(candidates, i + 1, i);
        }
    }
    *count = kept;
    gt_candidates_sort(evaluator, candidates, kept);
    return GT_OK;
}
