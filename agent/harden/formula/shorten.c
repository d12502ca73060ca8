#include "harden/formula/shorten.h"

#include "harden/formula/steps.h"
/* Shrinking ends after this many steps in a row that were not worth it, or at one that loses this
 * many standard deviations of the return. */
enum { PATIENCE = 2 };
static const double RUINOUS_LOSS = 3;

/* The penalty is so many times higher on the way to a core, and between different formulas. */
static const double CORE_PENALTY_FACTOR = 2.5;
static const double COMPARISON_PENALTY_FACTOR = 1.5;
/* The choices on the way to a core are coarse, and need no more episodes than this. */
enum { MAX_CORE_EPISODES = 400 };
enum { MAX_CORES = 2 };
/* A core that trails by more standard deviations of the return than this will not catch up. */
static const double MAX_CORE_SHORTFALL = 0.5;

/* Shares of the budget. */
static const double CORES_SHARE = 0.24;
static const double RECOVERY_SHARE = 0.02;
static const double NEW_TERMS_SHARE = 0.11;
static const double GROWN_SEARCH_SHARE = 0.07;
static const double PRUNING_SHARE = 0.03; /* after each growth */
static const double LAST_SEARCH_SHARE = 0.06;

enum { ROUNDS_BY_AGREEMENT = 3, MAX_ADDITIONS_BY_AGREEMENT = 12 };

typedef struct {
    gt_formula_stepper stepper;
    double penalty;
    double budget; /* in steps */
    int64_t first_step;
} formula_search;

static double share_spent(const formula_search *search) {
    return (double)(search->stepper.evaluator->steps - search->first_step) /
           fmax(1, search->budget);
}

/* How far the first is ahead, once both have paid for their complexity. */
static double lead(const formula_search *search, double penalty, const gt_formula *first,
                   const gt_formula *second) {
    const gt_evaluator *evaluator = search->stepper.evaluator;
    return gt_evaluator_objective(evaluator, &first->evaluation) -
           gt_evaluator_objective(evaluator, &second->evaluation) -
           penalty *
               (gt_complexity(first->evaluation.size) - gt_complexity(second->evaluation.size));
}

static void keep_better(const formula_search *search, gt_formula *best, const gt_formula *other) {
    if (lead(search, search->penalty, other, best) >= 0) {
        *best = *other;
    }
}

static gt_status tune(formula_search *search, gt_formula *formula, double share, gt_error *error) {
    return gt_formula_tune(&search->stepper, formula, share * search->budget, error);
}

/* Shrinks step by step, at most until `last_share` of the budget is spent, and leaves the best
 * formula on the way. */
static gt_status shrink(formula_search *search, gt_formula *best, double penalty, double last_share,
                        gt_error *error) {
    gt_evaluator *evaluator = search->stepper.evaluator;
    gt_formula current = *best;
    for (int failures = 0; failures < PATIENCE && share_spent(search) <= last_share;) {
        const gt_formula before = current;
        GT_TRY(gt_formula_shrink(&search->stepper, &current, penalty, error));
        const double loss = lead(search, penalty, &before, &current);
        if (current.rules == before.rules ||
            (evaluator->by_return && loss > RUINOUS_LOSS * before.evaluation.return_std)) {
            break;
        }
        if (evaluator->by_return && loss > 0) {
            GT_TRY(tune(search, &current, RECOVERY_SHARE, error));
        }
        gt_evaluator_record(evaluator, "simplified", &current.evaluation);
        if (lead(search, penalty, &current, best) >= 0) {
            *best = current;
            failures = 0;
        } else if (lead(search, penalty, &current, &before) < 0) {
            failures++;
        }
    }
    return GT_OK;
}

static gt_status cut_to_core(formula_search *search, const gt_rules *rules, double last_share,
                             gt_formula *core, gt_error *error) {
    gt_evaluator *evaluator = search->stepper.evaluator;
    const int episodes = evaluator->episodes;
    evaluator->episodes =
        (int)fmin(episodes, MAX_CORE_EPISODES * gt_evaluator_shortness(evaluator));
    gt_status status = gt_formula_set(&search->stepper, core, rules, error);
    if (status == GT_OK) {
        status = shrink(search, core, CORE_PENALTY_FACTOR * search->penalty, last_share, error);
    }
    evaluator->episodes = episodes;
    GT_TRY(status);
    GT_TRY(gt_formula_set(&search->stepper, core, core->rules, error));
    GT_TRY(tune(search, core, RECOVERY_SHARE, error));
    return GT_OK;
}

static bool can_grow(const formula_search *search, const gt_formula *formula, double last_share) {
    return share_spent(search) + NEW_TERMS_SHARE + GROWN_SEARCH_SHARE < last_share &&
           !gt_evaluator_is_flawless(search->stepper.evaluator, &formula->evaluation);
}

/* `has_tried` is false if there was nothing to add, or too little budget to tell. */
static gt_status grow_and_shrink(formula_search *search, gt_formula *best, bool *has_tried,
                                 gt_error *error) {
    gt_formula grown = *best;
    GT_TRY(gt_formula_grow(&search->stepper, &grown, search->penalty,
                           NEW_TERMS_SHARE * search->budget, error));
    *has_tried = grown.rules != best->rules;
    if (*has_tried) {
        GT_TRY(tune(search, &grown, GROWN_SEARCH_SHARE, error));
        GT_TRY(shrink(search, &grown, search->penalty, fmin(1, share_spent(search) + PRUNING_SHARE),
                      error));
        keep_better(search, best, &grown);
    }
    return GT_OK;
}

static gt_formula formula_of(const gt_candidate *candidate) {
    return (gt_formula){.rules = candidate->rules, .evaluation = candidate->evaluation};
}

/* Picks the candidate that leads under a high penalty, and the runner-up if that is close. Returns
 * how many. starts: [MAX_CORES] */
static int choose_starts(const formula_search *search, const gt_candidate *candidates, int count,
                         gt_formula *starts) {
    const double penalty = COMPARISON_PENALTY_FACTOR * search->penalty;
    starts[0] = formula_of(&candidates[0]);
    for (int i = 1; i < count; i++) {
        const gt_formula other = formula_of(&candidates[i]);
        if (lead(search, penalty, &other, &starts[0]) > 0) {
            starts[1] = starts[0];
            starts[0] = other;
        } else if (i == 1 || lead(search, penalty, &other, &starts[1]) > 0) {
            starts[1] = other;
        }
    }
    const bool is_close = count > 1 && lead(search, penalty, &starts[0], &starts[1]) <
                                           MAX_CORE_SHORTFALL * starts[0].evaluation.return_std;
    return is_close ? MAX_CORES : 1;
}

/* Each core that is near enough to `start` grows once before they are compared. */
static gt_status find_best_core(formula_search *search, const gt_candidate *candidates, int count,
                                const gt_formula *start, gt_formula *best, gt_error *error) {
    gt_formula starts[MAX_CORES];
    count = choose_starts(search, candidates, count, starts);
    for (int i = 0; i < count; i++) {
        gt_formula core;
        GT_TRY(cut_to_core(search, starts[i].rules, share_spent(search) + CORES_SHARE / count,
                           &core, error));
        const bool is_near = lead(search, search->penalty, start, &core) <=
                             MAX_CORE_SHORTFALL * start->evaluation.return_std;
        if (is_near && can_grow(search, &core, 1)) {
            bool has_tried = false;
            GT_TRY(grow_and_shrink(search, &core, &has_tried, error));
        }
        if (i == 0 || lead(search, COMPARISON_PENALTY_FACTOR * search->penalty, &core, best) >= 0) {
            *best = core;
        }
    }
    return GT_OK;
}

gt_status gt_shorten_by_return(gt_evaluator *evaluator, gt_candidate *candidates, int count,
                               double budget_share, double radius, gt_random random,
                               gt_error *error) {
    gt_candidate *winner = &candidates[0];
    formula_search search = {
        .stepper = {.evaluator = evaluator,
                    .arena = &winner->arena,
                    .random = random,
                    .radius = radius},
        .penalty = gt_evaluator_penalty(evaluator, &winner->evaluation),
        .budget = budget_share * (double)evaluator->settings->search_steps,
        .first_step = evaluator->steps,
    };
    gt_formula best;
    gt_formula core;
    GT_TRY(gt_formula_set(&search.stepper, &best, winner->rules, error));
    GT_TRY(find_best_core(&search, candidates, count, &best, &core, error));
    if (lead(&search, COMPARISON_PENALTY_FACTOR * search.penalty, &core, &best) >= 0) {
        best = core;
    } else {
        GT_TRY(shrink(&search, &best, search.penalty, 1 - LAST_SEARCH_SHARE, error));
    }
    for (bool has_tried = true; has_tried && can_grow(&search, &best, 1 - LAST_SEARCH_SHARE);) {
        GT_TRY(grow_and_shrink(&search, &best, &has_tried, error));
    }
    GT_TRY(shrink(&search, &best, search.penalty, 1, error));
    GT_TRY(tune(&search, &best, fmax(LAST_SEARCH_SHARE, 1 - share_spent(&search)), error));
    winner->rules = best.rules;
    winner->evaluation = best.evaluation;
    return GT_OK;
}

/* Grows until PATIENCE additions in a row have not paid, and keeps those too. */
static gt_status grow_by_agreement(formula_search *search, gt_formula *formula, gt_error *error) {
    for (int added = 0, failures = 0; added < MAX_ADDITIONS_BY_AGREEMENT && failures < PATIENCE &&
                                      formula->evaluation.agreement < 1;
         added++) {
        const gt_formula before = *formula;
        GT_TRY(gt_formula_grow(&search->stepper, formula, search->penalty, 0, error));
        failures = lead(search, search->penalty, formula, &before) > 0 ? 0 : failures + 1;
    }
    return GT_OK;
}

gt_status gt_shorten_by_agreement(gt_evaluator *evaluator, gt_candidate *candidate,
                                  gt_error *error) {
    formula_search search = {
        .stepper = {.evaluator = evaluator, .arena = &candidate->arena},
        .penalty = gt_evaluator_penalty(evaluator, &candidate->evaluation),
        .first_step = evaluator->steps,
    };
    gt_formula best;
    GT_TRY(gt_formula_set(&search.stepper, &best, candidate->rules, error));
    GT_TRY(shrink(&search, &best, search.penalty, INFINITY, error));
    /* An addition may pay only with the next, or once it has made an older part idle. */
    for (int round = 0; round < ROUNDS_BY_AGREEMENT; round++) {
        gt_formula grown = best;
        GT_TRY(grow_by_agreement(&search, &grown, error));
        GT_TRY(shrink(&search, &grown, search.penalty, INFINITY, error));
        if (lead(&search, search.penalty, &grown, &best) <= 0) {
            break;
        }
        best = grown;
    }
    candidate->rules = best.rules;
    candidate->evaluation = best.evaluation;
    return GT_OK;
}
