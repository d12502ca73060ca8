#include "harden/gradient/optimizer.h"

#include "harden/limits.h"

/* The usual count of numbers must earn this share of the lead, and as many again the second. */
static const double SIZE_PENALTY = 0.04;
static const double OVERSIZE_PENALTY = 0.3;

static const double RUINOUS_LOSS = 0.6; /* of the lead */

double gt_optimizer_share_spent(const gt_formula_optimizer *optimizer) {
    const gt_evaluator *evaluator = optimizer->evaluator;
    return (double)(evaluator->steps - optimizer->first_step) /
           (double)evaluator->settings->search_steps;
}

/* Where random actions were not tried, they are taken to score 0. */
double gt_optimizer_lead(const gt_formula_optimizer *optimizer) {
    const double random_return = optimizer->evaluator->random_return;
    return fabs(optimizer->best_return - (isnan(random_return) ? 0 : random_return));
}

bool gt_optimizer_is_ruined(const gt_formula_optimizer *optimizer, double return_mean,
                            const gt_formula *other) {
    return return_mean <
           other->evaluation.return_mean - RUINOUS_LOSS * gt_optimizer_lead(optimizer);
}

static double objective(const gt_formula_optimizer *optimizer, const gt_formula *formula) {
    const gt_evaluator *evaluator = optimizer->evaluator;
    if (!formula->rules) {
        return -INFINITY;
    }
    const double size =
        (double)formula->evaluation.size.numbers / gt_usual_numbers(evaluator->spaces);
    const double penalty = SIZE_PENALTY * fmin(size, 1) + OVERSIZE_PENALTY * fmax(size - 1, 0);
    return formula->evaluation.return_mean -
           evaluator->settings->tolerance * penalty * gt_optimizer_lead(optimizer);
}

bool gt_optimizer_offer(gt_formula_optimizer *optimizer, const gt_formula *formula,
                        const char *stage) {
    gt_evaluator *evaluator = optimizer->evaluator;
    const gt_evaluation *evaluation = &formula->evaluation;
    gt_evaluator_record(evaluator, stage, evaluation);
    optimizer->best_return = fmax(optimizer->best_return, evaluation->return_mean);
    evaluator->monitor->score = evaluation->return_mean;
    if (optimizer->best.rules && !gt_is_within_limits(evaluator->settings, evaluation->size)) {
        return false;
    }
    if (evaluation->size.numbers <= gt_usual_numbers(evaluator->spaces) &&
        objective(optimizer, formula) > objective(optimizer, &optimizer->best_short)) {
        optimizer->best_short = *formula;
    }
    const double gain = objective(optimizer, formula) - objective(optimizer, &optimizer->best);
    if (!optimizer->best.rules || gain > 0 ||
        (gain == 0 && evaluation->size.numbers <= optimizer->best.evaluation.size.numbers)) {
        optimizer->runner_up = optimizer->best;
        optimizer->best = *formula;
        return true;
    }
    if (objective(optimizer, formula) > objective(optimizer, &optimizer->runner_up)) {
        optimizer->runner_up = *formula;
    }
    return false;
}
