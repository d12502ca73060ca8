#include "harden/gradient/optimize.h"

#include "harden/gradient/rollouts.h"
#include "harden/gradient/stages.h"
#include "harden/gradient/start.h"
#include "harden/limits.h"
#include "harden/rounding.h"
#include "rules/passes/normalize.h"

/* CMA-ES does well alone if a linear map has fewer numbers than this, or if the budget has so many
 * episodes for each. With fewer steps than these, no critic can be learnt. */
enum { MIN_LINEAR_NUMBERS = 20, AMPLE_EPISODES = 500, MIN_STEPS = 250000 };

/* Shares of --search-steps. The last is of each round of a search. */
static const double EVALUATION_SHARE = 0.004;
static const double LINEAR_SHARE = 0.08;
static const double RANDOM_MAP_SHARE = 0.2;
static const double SEARCH_SHARE = 0.1;
enum { MIN_EPISODES = 4, MAX_EPISODES = 64, RUN_OFF_FACTOR = 3 };

/* The first step sizes of CMA-ES, as multiples of --search-radius. */
static const double LINEAR_RADIUS = 4;
static const double RANDOM_MAP_RADIUS = 8;
static const double LAST_RADIUS = 0.25;
static const double RANDOM_MAP_STD = 0.3;

/* Shares of the lead over random actions. */
static const double CLEAR_WIN = 0.2; /* A linear map that wins by this needs no rival. */
static const double SHORTFALL = 0.05;
static const double NEGLIGIBLE = 0.005; /* Rounding may cost this, and searching on must earn it. */

bool gt_needs_policy_gradient(const gt_evaluator *evaluator) {
    const int numbers = gt_usual_numbers(evaluator->spaces);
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

/* A formula, and the CMA-ES that changes it in place. */
typedef struct {
    gt_formula formula;
    gt_search *search;
} searched_formula;

static gt_status start_search(gt_formula_optimizer *optimizer, const gt_formula *formula,
                              double radius, searched_formula *searched, gt_error *error) {
    gt_evaluator *evaluator = optimizer->evaluator;
    gt_arena *arena = optimizer->stepper.arena;
    searched->formula = (gt_formula){.rules = gt_rules_clone(formula->rules, arena),
                                     .evaluation = formula->evaluation};
    GT_TRY(gt_arena_check(arena, error));
    GT_TRY(gt_search_create(
        evaluator, searched->formula.rules, radius * evaluator->settings->search_radius,
        (gt_random){gt_random_bits(&optimizer->stepper.random)}, arena, &searched->search, error));
    gt_search_spare_episodes(searched->search);
    return GT_OK;
}

/* It goes on in rounds, until the budget is spent or two in a row have gained next to nothing. A
 * formula that falls short of a return that was seen does not give up. */
static gt_status finish_search(gt_formula_optimizer *optimizer, searched_formula *searched,
                               gt_error *error) {
    gt_evaluation *evaluation = &searched->formula.evaluation;
    for (int idle = 0; idle < 2 && gt_optimizer_share_spent(optimizer) + SEARCH_SHARE / 2 < 1;) {
        const double before = evaluation->return_mean;
        const int64_t first_step = optimizer->evaluator->steps;
        GT_TRY(gt_search_run(searched->search, SEARCH_SHARE, searched->formula.rules, evaluation,
                             error));
        optimizer->best_return = fmax(optimizer->best_return, evaluation->return_mean);
        const double lead = gt_optimizer_lead(optimizer);
        const bool has_converged = optimizer->evaluator->steps == first_step;
        const bool is_behind =
            !has_converged && evaluation->return_mean < optimizer->best_return - SHORTFALL * lead;
        idle = is_behind || evaluation->return_mean > before + NEGLIGIBLE * lead ? 0 : idle + 1;
    }
    gt_optimizer_offer(optimizer, &searched->formula, "searched");
    return GT_OK;
}

static gt_status start_from_teacher(gt_formula_optimizer *optimizer, const gt_rules *like,
                                    searched_formula *linear, gt_error *error) {
    gt_formula_stepper *stepper = &optimizer->stepper;
    gt_rules *rules = NULL;
    gt_formula fitted;
    GT_TRY(gt_fit_hinge_formula(optimizer->evaluator, like, 0, &stepper->random, stepper->arena,
                                &rules, error));
    GT_TRY(set_within_limits(optimizer, &fitted, rules, error));
    return start_search(optimizer, &fitted, LINEAR_RADIUS, linear, error);
}

/* The states of random actions give the scales, since a poor policy may hold one posture. */
static gt_status start_at_random(gt_formula_optimizer *optimizer, gt_noisy_rollouts *rollouts,
                                 const gt_rules *like, searched_formula *linear, gt_error *error) {
    gt_evaluator *evaluator = optimizer->evaluator;
    gt_formula_stepper *stepper = &optimizer->stepper;
    gt_rules *rules = NULL;
    GT_TRY(gt_noisy_rollouts_open(rollouts, evaluator,
                                  (gt_random){gt_random_bits(&stepper->random)}, error));
    GT_TRY(gt_random_linear_map(evaluator, like, evaluator->training, 0, &stepper->random,
                                stepper->arena, &rules, error));
    GT_TRY(
        gt_noisy_rollouts_collect(rollouts, &(gt_rollout_plan){.rules = rules, .std = 1}, error));

    gt_formula drawn;
    GT_TRY(gt_random_linear_map(evaluator, like, &rollouts->changes, RANDOM_MAP_STD,
                                &stepper->random, stepper->arena, &rules, error));
    GT_TRY(set_within_limits(optimizer, &drawn, rules, error));
    GT_TRY(start_search(optimizer, &drawn, RANDOM_MAP_RADIUS, linear, error));
    return gt_search_scale_by(linear->search, &rollouts->changes, stepper->arena, error);
}

/* Where an episode can fail, a search from nothing learns only to stand still. Elsewhere it escapes
 * the teacher's own local optimum. */
static gt_status try_linear_map(gt_formula_optimizer *optimizer, const gt_rules *like,
                                searched_formula *linear, gt_error *error) {
    if (optimizer->evaluator->never_ends_early) {
        gt_noisy_rollouts rollouts;
        const gt_status status = start_at_random(optimizer, &rollouts, like, linear, error);
        gt_noisy_rollouts_close(&rollouts);
        GT_TRY(status);
    } else {
        GT_TRY(start_from_teacher(optimizer, like, linear, error));
    }
    gt_formula *formula = &linear->formula;
    GT_TRY(gt_search_run(linear->search,
                         optimizer->evaluator->never_ends_early ? RANDOM_MAP_SHARE : LINEAR_SHARE,
                         formula->rules, &formula->evaluation, error));
    gt_optimizer_offer(optimizer, formula, "searched");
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

/* A short formula is quick to search, so it gets the chance to overtake a long one. */
static gt_status choose_for_last_search(gt_formula_optimizer *optimizer, gt_formula *chosen,
                                        gt_error *error) {
    gt_evaluator *evaluator = optimizer->evaluator;
    const gt_formula *best = &optimizer->best;
    const gt_formula *shorter = &optimizer->best_short;
    *chosen = *best;
    if (best->evaluation.size.numbers <= gt_usual_numbers(evaluator->spaces) || !shorter->rules ||
        gt_optimizer_is_ruined(optimizer, shorter->evaluation.return_mean, best)) {
        return GT_OK;
    }
    *chosen = *shorter;
    return gt_evaluator_evaluate(evaluator, chosen->rules, evaluator->episodes, &chosen->evaluation,
                                 error);
}

static gt_status optimize(gt_formula_optimizer *optimizer, const gt_teacher *teacher,
                          const gt_rules *own_rules, gt_error *error) {
    gt_evaluator *evaluator = optimizer->evaluator;
    evaluator->episodes =
        gt_evaluator_episodes_within(evaluator, EVALUATION_SHARE, MIN_EPISODES, MAX_EPISODES);
    gt_formula own;
    GT_TRY(set_within_limits(optimizer, &own, own_rules, error));
    gt_optimizer_offer(optimizer, &own, "refitted");

    const double clear_win = optimizer->best_return + CLEAR_WIN * gt_optimizer_lead(optimizer);
    searched_formula searched;
    GT_TRY(try_linear_map(optimizer, own_rules, &searched, error));
    gt_formula *best = &optimizer->best;
    if (searched.formula.evaluation.return_mean < clear_win) {
        GT_TRY(gt_prune_under_gradient(optimizer, teacher, own_rules, error));
        GT_TRY(run_off(optimizer, error));
    }
    gt_formula chosen;
    GT_TRY(choose_for_last_search(optimizer, &chosen, error));
    if (chosen.rules == searched.formula.rules && evaluator->never_ends_early) {
        /* That search changes the rules in place, so their earlier evaluation must not compete. */
        searched.formula = chosen;
        *best = best->rules == chosen.rules ? (gt_formula){0} : *best;
    } else {
        GT_TRY(start_search(optimizer, &chosen, LAST_RADIUS, &searched, error));
    }
    GT_TRY(finish_search(optimizer, &searched, error));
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
