#include "harden/gradient/optimize.h"

#include "harden/gradient/stages.h"
#include "harden/gradient/start.h"
#include "harden/limits.h"
#include "harden/simplify.h"
#include "rules/passes/normalize.h"

/* CMA-ES does well alone if a linear map has fewer numbers than this, or if the budget has so many
 * episodes for each. With fewer steps than these, no critic can be learnt. */
enum { MIN_LINEAR_NUMBERS = 20, AMPLE_EPISODES = 500, MIN_STEPS = 250000 };

/* Shares of --search-steps. The last two are of each round of a search. */
static const double EVALUATION_SHARE = 0.004;
static const double LINEAR_SHARE = 0.08;
static const double SEARCH_SHARE = 0.1;
enum { MIN_EPISODES = 4, MAX_EPISODES = 64, RUN_OFF_FACTOR = 3 };

/* The first step sizes of CMA-ES, as multiples of --search-radius. */
static const double LINEAR_RADIUS = 4;
static const double LAST_RADIUS = 0.25;

/* Shares of the lead over random actions. */
static const double CLEAR_WIN = 0.2;    /* A linear map that wins by this needs no rival. */
static const double NEGLIGIBLE = 0.005; /* Rounding may cost this, and searching on must earn it. */

bool gt_needs_policy_gradient(const gt_evaluator *evaluator) {
    const int numbers = gt_linear_numbers(evaluator->spaces);
    const double steps = (double)evaluator->settings->search_steps;
    return evaluator->by_return && gt_makes_formulas(evaluator) && evaluator->spaces->continuous &&
           numbers >= MIN_LINEAR_NUMBERS && steps >= MIN_STEPS &&
           steps < evaluator->episode_length * AMPLE_EPISODES * numbers;
}

/* Cuts the rules to the size limits, and makes them the formula. */
static gt_status set_within_limits(gt_formula_optimizer *optimizer, gt_formula *formula,
                                   const gt_rules *rules, gt_error *error) {
    gt_evaluator *evaluator = optimizer->evaluator;
    gt_rules *cut = NULL;
    GT_TRY(gt_rules_normalize(rules, optimizer->stepper.arena, &cut, error));
    GT_TRY(gt_cut_to_limits(evaluator, cut, evaluator->settings->max_conditions, error));
    formula->rules = cut;
    return gt_evaluator_evaluate(evaluator, cut, evaluator->episodes, &formula->evaluation, error);
}

/* It goes on in rounds of that share, until the budget is spent or two in a row
 * have gained next to nothing. A formula that is still behind `rival` gets only the first. */
static gt_status search(gt_formula_optimizer *optimizer, gt_formula *formula, double radius,
                        double round_share, double rival, gt_error *error) {
    gt_evaluator *evaluator = optimizer->evaluator;
    gt_arena *arena = optimizer->stepper.arena;
    gt_rules *rules = gt_rules_clone(formula->rules, arena);
    GT_TRY(gt_arena_check(arena, error));
    gt_search *search = NULL;
    GT_TRY(gt_search_create(evaluator, rules, radius * evaluator->settings->search_radius,
                            (gt_random){gt_random_bits(&optimizer->stepper.random)}, arena, &search,
                            error));
    formula->rules = rules;
    gt_evaluation *evaluation = &formula->evaluation;
    for (int idle = 0; idle < 2 && gt_optimizer_share_spent(optimizer) + round_share / 2 < 1;) {
        const double before = evaluation->return_mean;
        GT_TRY(gt_search_run(search, round_share, rules, evaluation, error));
        optimizer->best_return = fmax(optimizer->best_return, evaluation->return_mean);
        if (evaluation->return_mean < rival) {
            break;
        }
        idle = evaluation->return_mean > before + NEGLIGIBLE * gt_optimizer_lead(optimizer)
                   ? 0
                   : idle + 1;
    }
    return GT_OK;
}

/* `beats_teacher` tells whether it did so clearly, and so was searched to the end. */
static gt_status search_linear_map(gt_formula_optimizer *optimizer, const gt_rules *like,
                                   bool *beats_teacher, gt_error *error) {
    gt_formula_stepper *stepper = &optimizer->stepper;
    const double rival = optimizer->best_return + CLEAR_WIN * gt_optimizer_lead(optimizer);
    gt_rules *rules = NULL;
    gt_formula linear;
    GT_TRY(gt_fit_hinge_formula(optimizer->evaluator, like, 0, &stepper->random, stepper->arena,
                                &rules, error));
    GT_TRY(set_within_limits(optimizer, &linear, rules, error));
    GT_TRY(search(optimizer, &linear, LINEAR_RADIUS, LINEAR_SHARE, rival, error));
    gt_optimizer_offer(optimizer, &linear, "searched");
    *beats_teacher = linear.evaluation.return_mean >= rival;
    return GT_OK;
}

/* The best of many rough evaluations was partly lucky, so the best two play more episodes. */
static gt_status run_off(gt_formula_optimizer *optimizer, gt_error *error) {
    gt_evaluator *evaluator = optimizer->evaluator;
    gt_formula finalists[] = {optimizer->best, optimizer->runner_up};
    optimizer->best = optimizer->runner_up = (gt_formula){0};
    evaluator->episodes *= RUN_OFF_FACTOR;
    for (int i = 0; i < GT_COUNT(finalists) && finalists[i].rules; i++) {
        GT_TRY(gt_evaluator_evaluate(evaluator, finalists[i].rules, evaluator->episodes,
                                     &finalists[i].evaluation, error));
        gt_optimizer_offer(optimizer, &finalists[i], "searched");
    }
    return GT_OK;
}

static gt_status optimize(gt_formula_optimizer *optimizer, const gt_teacher *teacher,
                          const gt_rules *own_rules, gt_error *error) {
    gt_evaluator *evaluator = optimizer->evaluator;
    evaluator->episodes =
        gt_evaluator_episodes_within(evaluator, EVALUATION_SHARE, MIN_EPISODES, MAX_EPISODES);
    gt_formula own;
    GT_TRY(set_within_limits(optimizer, &own, own_rules, error));
    gt_optimizer_offer(optimizer, &own, "refitted");

    bool is_linear_enough = false;
    GT_TRY(search_linear_map(optimizer, own_rules, &is_linear_enough, error));
    gt_formula *best = &optimizer->best;
    if (!is_linear_enough) {
        GT_TRY(gt_prune_under_gradient(optimizer, teacher, own_rules, error));
        GT_TRY(run_off(optimizer, error));
        GT_TRY(search(optimizer, best, LAST_RADIUS, SEARCH_SHARE, -INFINITY, error));
    }
    return gt_round(evaluator, best->rules, &best->evaluation,
                    best->evaluation.return_mean - NEGLIGIBLE * gt_optimizer_lead(optimizer),
                    error);
}

gt_status gt_optimize_by_policy_gradient(gt_evaluator *evaluator, const gt_teacher *teacher,
                                         gt_candidate *candidate, gt_random random,
                                         gt_error *error) {
    gt_formula_optimizer optimizer = {
        .evaluator = evaluator,
        .stepper = {.evaluator = evaluator, .arena = &candidate->arena, .random = random},
        .first_step = evaluator->steps,
        .best_return = evaluator->teacher_return,
    };
    GT_TRY(optimize(&optimizer, teacher, candidate->rules, error));
    candidate->rules = optimizer.best.rules;
    candidate->evaluation = optimizer.best.evaluation;
    return GT_OK;
}
