#include "harden/finalists.h"

#include "harden/formula/shorten.h"

enum { FINALISTS = 3, EPISODES = 24 };

/* The first finalist won on far more episodes, so another must lead by this many standard errors.
 */
static const double STANDARD_ERRORS = 1.5;

/* returns: [count] */
static gt_status play_in_real_task(gt_evaluator *evaluator, const gt_candidate *candidates,
                                   int count, gt_moments *returns, gt_error *error) {
    gt_evaluator real = gt_evaluator_create(evaluator->settings, evaluator->spaces,
                                            evaluator->validation, evaluator->monitor);
    gt_evaluator_set_task(&real, evaluator->env->real, evaluator->threads,
                          evaluator->episode_length, NAN, evaluator->first_seed);
    real.journal = evaluator->journal;
    real.key = evaluator->key;
    gt_monitor_begin(evaluator->monitor, "choosing in Gymnasium", "steps", 0, 0);
    gt_status status = GT_OK;
    for (int i = 0; i < count && status == GT_OK; i++) {
        status =
            gt_evaluator_play(&real, &candidates[i].rules, 1, NULL, EPISODES, &returns[i], error);
    }
    evaluator->steps += real.steps;
    gt_evaluator_close(&real);
    return status;
}

static bool is_clearly_better(const gt_moments *returns, const gt_moments *other) {
    const double error = hypot(gt_moments_std(returns), gt_moments_std(other)) / sqrt(EPISODES - 1);
    return returns->mean > other->mean + STANDARD_ERRORS * error;
}

/* Only the winner has been made easy to read so far. */
static gt_status promote(gt_evaluator *evaluator, gt_candidate *candidates, int index,
                         gt_error *error) {
    gt_candidates_move_forward(candidates, index, 0);
    if (gt_makes_formulas(evaluator) && !evaluator->by_return) {
        GT_TRY(gt_shorten_by_agreement(evaluator, &candidates[0], error));
    }
    return gt_candidate_round(evaluator, &candidates[0], error);
}

/* By return, a candidate that was not searched has been neither tuned nor chosen for its size. */
static bool may_compete(const gt_evaluator *evaluator, const gt_candidate *candidate) {
    if (evaluator->by_return && !candidate->search) {
        return false;
    }
    return candidate->evaluation.agreement >= evaluator->min_agreement;
}

gt_status gt_choose_in_real_task(gt_evaluator *evaluator, gt_candidate *candidates, int count,
                                 gt_error *error) {
    if (!evaluator->env || !evaluator->env->real) {
        return GT_OK;
    }
    int finalists = 1;
    while (finalists < GT_MIN(count, FINALISTS) && may_compete(evaluator, &candidates[finalists])) {
        finalists++;
    }
    if (finalists == 1) {
        return GT_OK;
    }
    gt_moments returns[FINALISTS];
    GT_TRY(play_in_real_task(evaluator, candidates, finalists, returns, error));
    int best = 0;
    for (int i = 1; i < finalists; i++) {
        if (is_clearly_better(&returns[i], &returns[0]) && returns[i].mean > returns[best].mean) {
            best = i;
        }
    }
    if (best == 0) {
        return GT_OK;
    }
    return promote(evaluator, candidates, best, error);
}
