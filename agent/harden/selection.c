#include "harden/selection.h"

#include "harden/search.h"
#include "harden/simplify.h"
#include "rules/passes/edits.h"
#include "rules/size.h"

enum { REJUDGED = 3, FAITHFUL_FINALISTS = 12, SMALLER_SIZES = 8 };
/* Rules count as faithful within this much agreement of the best. */
static const double FAITHFUL = 0.025;

/* Of the spread of their returns, below the teacher's. */
static const double CLOSE_ENOUGH = 0.1;

/* A part that adds less agreement than this is in the way of growth. */
static const double IDLE = 0.0005;

/* Best first. Equals keep their order. */
static void rank(const gt_evaluator *judge, gt_candidate *entrants, int count) {
    for (int i = 1; i < count; i++) {
        const gt_candidate moving = entrants[i];
        const double merit = gt_evaluator_objective(judge, &moving.verdict);
        int at = i;
        for (; at > 0; at--) {
            const gt_evaluation *other = &entrants[at - 1].verdict;
            if (merit < gt_evaluator_objective(judge, other) ||
                (merit == gt_evaluator_objective(judge, other) &&
                 moving.verdict.size.conditions >= other->size.conditions)) {
                break;
            }
            entrants[at] = entrants[at - 1];
        }
        entrants[at] = moving;
    }
}

static double least_merit(const gt_evaluator *judge, const gt_evaluation *verdict) {
    return gt_evaluator_objective(judge, verdict) - gt_evaluator_slack(judge, verdict);
}

static gt_status judge_all(gt_evaluator *judge, gt_candidate *entrants, int count, int episodes,
                           const char *stage, gt_error *error) {
    for (int i = 0; i < count; i++) {
        GT_TRY(
            gt_evaluator_evaluate(judge, entrants[i].rules, episodes, &entrants[i].verdict, error));
        if (stage) {
            gt_evaluator_record(judge, stage, &entrants[i].verdict);
        }
    }
    rank(judge, entrants, count);
    return GT_OK;
}

static gt_status cap_all(gt_evaluator *judge, gt_candidate *entrants, int count, int conditions,
                         gt_error *error) {
    for (int i = 0; i < count; i++) {
        gt_rules_tidy(entrants[i].rules);
        GT_TRY(gt_shrink_to(judge, entrants[i].rules, conditions,
                            judge->settings->harden.max_numbers, error));
    }
    return GT_OK;
}

gt_status gt_rank_by_agreement(gt_evaluator *judge, gt_candidate *entrants, int count, int fresh,
                               int conditions, gt_error *error) {
    gt_candidate *first = entrants + count - fresh;
    GT_TRY(cap_all(judge, first, fresh, conditions, error));
    for (gt_candidate *next = entrants; next < entrants + count; next++) {
        GT_TRY(gt_evaluator_evaluate(judge, next->rules, 0, &next->verdict, error));
        GT_TRY(next < first ? GT_OK
                            : gt_simplify(judge, next->rules, &next->verdict,
                                          next->verdict.agreement - IDLE, 0, error));
    }
    rank(judge, entrants, count);
    return GT_OK;
}

static gt_status search_all(gt_evaluator *judge, gt_candidate *entrants, int count, double share,
                            double first_step, double last_step, gt_random *random,
                            gt_error *error) {
    for (int i = 0; i < count; i++) {
        GT_TRY(gt_search(judge, entrants[i].rules, &entrants[i].verdict, share / count, first_step,
                         last_step, (gt_random){gt_random_bits(random)}, error));
        gt_evaluator_record(judge, "searched", &entrants[i].verdict);
    }
    rank(judge, entrants, count);
    return GT_OK;
}

/* Agreement says little about return, so starts compete by return from the first, and the steps
 * go to ever fewer of them. The shares add up to a little under 1, which leaves room to judge. */
static gt_status refine_for_return(gt_evaluator *judge, gt_candidate *entrants, int count,
                                   gt_random random, gt_error *error) {
    GT_TRY(judge_all(judge, entrants, count, gt_evaluator_afford(judge, 0.06 / count, 4, 256),
                     "refitted", error));
    GT_TRY(judge_all(judge, entrants,
                     GT_MIN(count, GT_MAX(REJUDGED, judge->settings->harden.finalists)),
                     judge->episodes, NULL, error));
    count = gt_evaluator_is_flawless(judge, &entrants->verdict)
                ? 1
                : GT_MIN(count, judge->settings->harden.finalists);
    GT_TRY(search_all(judge, entrants, count, 0.24, 1, 0.6, &random, error));
    GT_TRY(search_all(judge, entrants, GT_MIN(count, 2), 0.24, 0.7, 0.4, &random, error));

    gt_rules *rules = entrants->rules;
    gt_evaluation *verdict = &entrants->verdict;
    double least = least_merit(judge, verdict);
    GT_TRY(gt_simplify(judge, rules, verdict, least, 0.1, error));
    GT_TRY(search_all(judge, entrants, 1, 0.22, 0.6, 0.25, &random, error));
    least = fmax(least, least_merit(judge, verdict));
    GT_TRY(gt_simplify(judge, rules, verdict, least, 0.04, error));
    return gt_round(judge, rules, verdict, fmin(least, least_merit(judge, verdict)), error);
}

/* Rules that fall short of their teacher's return look for a better one among their faithful
 * neighbours. */
static gt_status catch_up(gt_evaluator *judge, gt_candidate *entrants, int count, gt_random random,
                          gt_error *error) {
    judge->by_return = true;
    gt_monitor_begin(judge->monitor, "choosing", "steps", 0, judge->settings->harden.search_steps);
    rank(judge, entrants, count);
    GT_TRY(judge_all(judge, entrants, GT_MIN(count, REJUDGED), judge->episodes, NULL, error));
    GT_TRY(search_all(judge, entrants, GT_MIN(count, 2), 0.08, 0.3, 0.2, &random, error));
    GT_TRY(search_all(judge, entrants, 1, 0.08, 0.25, 0.1, &random, error));
    return gt_round(judge, entrants->rules, &entrants->verdict,
                    least_merit(judge, &entrants->verdict), error);
}

static gt_status refine_for_fidelity(gt_evaluator *judge, gt_candidate *entrants, int count,
                                     gt_random random, gt_error *error) {
    GT_TRY(judge_all(judge, entrants, count, 0, "refitted", error));
    const double faithful = entrants->verdict.agreement - FAITHFUL;
    int finalists = 0;
    for (gt_candidate *next = entrants;
         finalists < GT_MIN(count, FAITHFUL_FINALISTS) && next->verdict.agreement >= faithful;
         next++, finalists++) {
        double least = least_merit(judge, &next->verdict);
        GT_TRY(gt_simplify(judge, next->rules, &next->verdict, least, 0, error));
        GT_TRY(gt_round(judge, next->rules, &next->verdict,
                        least - gt_evaluator_slack(judge, &next->verdict), error));
    }
    GT_TRY(judge_all(judge, entrants, finalists,
                     gt_evaluator_afford(judge, 0.08 / finalists, 8, 1000), "simplified", error));

    /* The return decides where there is one. Where it does not, the smaller text wins, if it is
     * about as faithful. */
    const double least = least_merit(judge, &entrants->verdict);
    for (int i = 1; i < finalists; i++) {
        const gt_evaluation *own = &entrants[i].verdict;
        const gt_evaluation *best = &entrants->verdict;
        bool smaller = own->size.conditions < best->size.conditions && own->agreement >= least;
        if (own->mean > best->mean || (!(own->mean < best->mean) && smaller)) {
            gt_candidate former = entrants[0];
            entrants[0] = entrants[i];
            entrants[i] = former;
        }
    }
    judge->least_agreement = fmin(faithful, entrants->verdict.agreement);
    return entrants->verdict.mean < judge->teacher_return - CLOSE_ENOUGH * entrants->verdict.spread
               ? catch_up(judge, entrants, finalists, random, error)
               : GT_OK;
}

gt_status gt_refine(gt_evaluator *judge, gt_candidate *entrants, int count, gt_random random,
                    gt_error *error) {
    GT_TRY(cap_all(judge, entrants, count, judge->settings->harden.max_conditions, error));
    GT_TRY(judge->by_return ? refine_for_return(judge, entrants, count, random, error)
                            : refine_for_fidelity(judge, entrants, count, random, error));
    gt_evaluator_record(judge, "result", &entrants->verdict);
    return gt_rules_polish(entrants->rules, &entrants->arena, error);
}

gt_status gt_record_smaller(gt_evaluator *judge, const gt_rules *rules, gt_error *error) {
    gt_arena arena = {0};
    gt_rules *smaller = gt_rules_clone(rules, &arena);
    gt_status status = gt_arena_check(&arena, error);
    const int stride = 1 + gt_rules_size(rules).conditions / SMALLER_SIZES;
    while (status == GT_OK && gt_rules_size(smaller).conditions > 1) {
        gt_evaluation verdict;
        status = gt_shrink_to(judge, smaller, GT_MAX(1, gt_rules_size(smaller).conditions - stride),
                              INT32_MAX, error);
        status = status == GT_OK ? gt_evaluator_evaluate(judge, smaller, (judge->episodes + 3) / 4,
                                                         &verdict, error)
                                 : status;
        if (status == GT_OK) {
            gt_evaluator_record(judge, "smaller", &verdict);
        }
    }
    gt_arena_free(&arena);
    return status;
}
