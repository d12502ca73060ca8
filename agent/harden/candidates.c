#include "harden/candidates.h"

#include "harden/limits.h"
#include "harden/rounding.h"
#include "harden/simplify.h"
#include "rules/passes/normalize.h"

/* A long formula will be shortened, so for now it pays only this share of its penalty. */
static const double EARLY_PENALTY_SHARE = 0.5;

/* A higher objective comes first, and of equal ones the shorter. */
static bool ranks_no_higher(const gt_evaluator *evaluator, const gt_evaluation *evaluation,
                            const gt_evaluation *other) {
    double objective = gt_evaluator_objective(evaluator, evaluation);
    const double other_objective = gt_evaluator_objective(evaluator, other);
    const double surplus = gt_complexity(evaluation->size) - gt_complexity(other->size);
    if (gt_makes_formulas(evaluator)) {
        const double penalty = fmin(gt_evaluator_penalty(evaluator, evaluation),
                                    gt_evaluator_penalty(evaluator, other));
        objective -= EARLY_PENALTY_SHARE * penalty * surplus;
    }
    return objective == other_objective ? surplus >= 0 : objective < other_objective;
}

void gt_candidates_move_forward(gt_candidate *candidates, int from, int to) {
    const gt_candidate moving = candidates[from];
    for (int i = from; i > to; i--) {
        candidates[i] = candidates[i - 1];
    }
    candidates[to] = moving;
}

void gt_candidates_sort(const gt_evaluator *evaluator, gt_candidate *candidates, int count) {
    for (int i = 1; i < count; i++) {
        int place = i;
        while (place > 0 && !ranks_no_higher(evaluator, &candidates[i].evaluation,
                                             &candidates[place - 1].evaluation)) {
            place--;
        }
        gt_candidates_move_forward(candidates, i, place);
    }
}

gt_status gt_candidates_evaluate(gt_evaluator *evaluator, gt_candidate *candidates, int count,
                                 int episodes, const char *stage, gt_error *error) {
    for (int i = 0; i < count; i++) {
        gt_candidate *candidate = &candidates[i];
        GT_TRY(gt_evaluator_evaluate(evaluator, candidate->rules, episodes, &candidate->evaluation,
                                     error));
        if (stage) {
            gt_evaluator_record(evaluator, stage, &candidate->evaluation);
        }
    }
    gt_candidates_sort(evaluator, candidates, count);
    return GT_OK;
}

gt_status gt_candidates_start_searches(gt_evaluator *evaluator, gt_candidate *candidates, int count,
                                       double radius, gt_random *random, gt_error *error) {
    for (int i = 0; i < count; i++) {
        gt_candidate *candidate = &candidates[i];
        const gt_random stream = {gt_random_bits(random)};
        GT_TRY(gt_search_create(evaluator, candidate->rules, radius, stream, &candidate->arena,
                                &candidate->search, error));
    }
    return GT_OK;
}

gt_status gt_candidates_search(gt_evaluator *evaluator, gt_candidate *candidates, int count,
                               double budget_share, gt_error *error) {
    for (int i = 0; i < count; i++) {
        gt_candidate *candidate = &candidates[i];
        GT_TRY(gt_search_run(candidate->search, budget_share / count, candidate->rules,
                             &candidate->evaluation, error));
        gt_evaluator_record(evaluator, "searched", &candidate->evaluation);
    }
    gt_candidates_sort(evaluator, candidates, count);
    return GT_OK;
}

/* Writing a feature out where it is read can add numbers, and the size limits are strict. */
static gt_status normalize_within_limits(gt_evaluator *evaluator, gt_candidate *candidate,
                                         gt_error *error) {
    const gt_harden_settings *settings = evaluator->settings;
    GT_TRY(gt_rules_normalize(candidate->rules, &candidate->arena, &candidate->rules, error));
    if (gt_is_within_limits(settings, gt_rules_size(candidate->rules))) {
        return GT_OK;
    }
    GT_TRY(gt_shrink_to(evaluator, candidate->rules, settings->max_conditions,
                        settings->max_numbers, error));
    return gt_evaluator_evaluate(evaluator, candidate->rules,
                                 evaluator->by_return ? evaluator->episodes : 0,
                                 &candidate->evaluation, error);
}

gt_status gt_candidate_round(gt_evaluator *evaluator, gt_candidate *candidate, gt_error *error) {
    gt_evaluation *evaluation = &candidate->evaluation;
    double slack = gt_evaluator_slack(evaluator, evaluation);
    if (gt_makes_formulas(evaluator)) {
        /* Normalising may scale a sum, and so cannot follow the rounding. */
        GT_TRY(normalize_within_limits(evaluator, candidate, error));
        slack = gt_evaluator_penalty(evaluator, evaluation);
    }
    return gt_round(evaluator, candidate->rules, evaluation,
                    gt_evaluator_objective(evaluator, evaluation) - slack, error);
}
