#include "harden/formula/fit.h"

#include "base/floats.h"
#include "base/linear_system.h"
#include "rules/masks.h"
#include "rules/passes/absorb.h"
#include "rules/passes/unit_scales.h"
#include "rules/tape.h"

#include <string.h>

/* A step costs the cube of the number of weights. */
enum { MAX_WEIGHTS = 400 };

/* A margin of one standard deviation gets a logit of this over the loss. So the better the rules
 * fit, the nearer to a boundary are the samples that move it. A gentle sigmoid settles beside the
 * best threshold, so there is also a lower bound, which grows with each step. */
static const double STEEPNESS_TIMES_LOSS = 0.7;
static const double FIRST_STEEPNESS = 4;
static const double STEEPNESS_GROWTH = 1.5;
static const double MAX_STEEPNESS = 300;
/* No sample's probability falls below this, so that outliers do not drag a boundary along. */
static const double PROBABILITY_FLOOR = 0.02;
/* Beyond this logit a sample has no gradient to speak of. */
static const double MAX_LOGIT = 8;

/* Levenberg-Marquardt damping. It rises by this factor after a step that made the loss worse. */
static const double FIRST_DAMPING = 1e-4;
static const double DAMPING_FACTOR = 30;
static const double TOLERATED_RISE = 1.1;

typedef struct {
    const gt_fit_plan *plan;
    gt_rules *rules, *best;
    gt_tape tape, flipped_tape;
    int sample_count;
    double *inverse_variances; /* [outputs]: of the samples' continuous actions */
    gt_moments *margins;       /* [condition_count] */
    double steepness;

    int *weights; /* [weight_count]: the terms that are tuned */
    int weight_count;
    double *term_gradient; /* [term_count]: of one margin or action */
    int *nonzero;          /* [weight_count]: scratch */
    double *gradient;      /* [weight_count] */
    double *hessian;       /* [weight_count][weight_count], the lower triangle */
} number_fit;

static const float *sample_of(const number_fit *fit, int index) {
    return gt_sample_spaced(fit->plan->samples, index, fit->sample_count);
}

static const float *labels_of(const number_fit *fit, const float *sample) {
    return &sample[fit->plan->samples->inputs];
}

static double clipped_action(const gt_tape *tape, int dimension) {
    const gt_expression *expression = gt_leaf_expression(tape->rules, tape->leaf, dimension);
    return gt_clamp(tape->actions[dimension], expression->low, expression->high);
}

/* 1 or 0 for a discrete action, and else the share of the variance that is not explained. */
static double loss_of(const number_fit *fit, const gt_tape *tape, const float *sample) {
    const gt_rules *rules = fit->rules;
    const float *labels = labels_of(fit, sample);
    if (rules->leaf_kind == GT_RETURNS_ACTION) {
        const int action =
            gt_leaf_choose(rules, tape->leaf, gt_sample_allowed(fit->plan->samples, sample));
        return action - fit->plan->spaces->action_start != (int)labels[GT_SAMPLE_ACTION];
    }
    double loss = 0;
    for (int k = 0; k < rules->outputs; k++) {
        const double error = clipped_action(tape, k) - labels[GT_SAMPLE_SCORES + k];
        loss += error * error * fit->inverse_variances[k];
    }
    return loss;
}

/* Returns the mean loss, and measures the margins. */
static double measure(number_fit *fit) {
    memset(fit->margins, 0, (size_t)fit->rules->condition_count * sizeof *fit->margins);
    double loss = 0;
    for (int index = 0; index < fit->sample_count; index++) {
        const float *sample = sample_of(fit, index);
        gt_tape_run(&fit->tape, sample, GT_NONE);
        loss += loss_of(fit, &fit->tape, sample);
        for (int i = 0; i < fit->tape.condition_count; i++) {
            const gt_taped_condition *taped = &fit->tape.conditions[i];
            gt_moments_add(&fit->margins[taped->condition], taped->margin);
        }
    }
    return loss / fit->sample_count;
}

/* Adds the quantity whose derivatives are in `term_gradient`, by which the loss has that slope and
 * that curvature. */
static void add_to_system(number_fit *fit, double slope, double curvature) {
    int count = 0;
    for (int i = 0; i < fit->weight_count; i++) {
        const double derivative = fit->term_gradient[fit->weights[i]];
        if (derivative == 0) {
            continue;
        }
        fit->nonzero[count++] = i;
        fit->gradient[i] += slope * derivative;
        double *row = &fit->hessian[i * fit->weight_count];
        for (int j = 0; j < count; j++) {
            const int other = fit->nonzero[j];
            row[other] += curvature * derivative * fit->term_gradient[fit->weights[other]];
        }
    }
    memset(fit->term_gradient, 0, (size_t)fit->rules->term_count * sizeof *fit->term_gradient);
}

static void add_condition(number_fit *fit, const gt_taped_condition *taped, const float *sample,
                          double loss) {
    const gt_comparison comparison = fit->rules->conditions[taped->condition].comparison;
    const double scale = fit->steepness / gt_moments_scale(&fit->margins[taped->condition]);
    if (!gt_comparison_is_order(comparison) || !(fabs(scale * taped->margin) < MAX_LOGIT)) {
        return;
    }
    gt_tape_run(&fit->flipped_tape, sample, taped->condition);
    const double stake = loss_of(fit, &fit->flipped_tape, sample) - loss;
    if (stake == 0) {
        return;
    }
    const bool is_above =
        gt_compare(taped->margin, comparison, 0) != gt_comparison_is_less(comparison);
    const double signed_scale = is_above == (stake > 0) ? scale : -scale;
    const double sigmoid = 1 / (1 + exp(-signed_scale * taped->margin));
    const double right = PROBABILITY_FLOOR + (1 - 2 * PROBABILITY_FLOOR) * sigmoid;
    const double rise = (1 - 2 * PROBABILITY_FLOOR) * sigmoid * (1 - sigmoid) * signed_scale;
    gt_tape_margin_gradient(&fit->tape, taped, fit->term_gradient);
    /* The curvature is Fisher's, which is never negative. */
    add_to_system(fit, -fabs(stake) * rise / right,
                  fabs(stake) * rise * rise / (right * (1 - right)));
}

static void add_action(number_fit *fit, int dimension, double target) {
    const double action = fit->tape.actions[dimension];
    const double clipped = clipped_action(&fit->tape, dimension);
    /* An action beyond its bound is right if the target lies there too. */
    if (clipped != action && (action - clipped) * (target - clipped) >= 0) {
        return;
    }
    const double curvature = 2 * fit->inverse_variances[dimension];
    gt_tape_action_gradient(&fit->tape, dimension, fit->term_gradient);
    /* Far beyond the bound the true loss is flat, so such a sample pulls only as hard as it errs.
     */
    const double error = clipped - target;
    add_to_system(fit, curvature * error,
                  clipped == action ? curvature : curvature * error / (action - target));
}

static void build_system(number_fit *fit) {
    const size_t size = (size_t)fit->weight_count;
    memset(fit->gradient, 0, size * sizeof *fit->gradient);
    memset(fit->hessian, 0, size * size * sizeof *fit->hessian);
    for (int index = 0; index < fit->sample_count; index++) {
        const float *sample = sample_of(fit, index);
        gt_tape_run(&fit->tape, sample, GT_NONE);
        const double loss = loss_of(fit, &fit->tape, sample);
        for (int i = 0; i < fit->tape.condition_count; i++) {
            add_condition(fit, &fit->tape.conditions[i], sample, loss);
        }
        for (int k = 0; fit->plan->spaces->continuous && k < fit->rules->outputs; k++) {
            add_action(fit, k, labels_of(fit, sample)[GT_SAMPLE_SCORES + k]);
        }
    }
}

static void take_step(number_fit *fit, double damping) {
    const int size = fit->weight_count;
    for (int i = 0; i < size; i++) {
        double *diagonal = &fit->hessian[i * size + i];
        *diagonal = *diagonal > 0 ? *diagonal * (1 + damping) : 1;
    }
    gt_solve_positive_definite(fit->hessian, fit->gradient, size, DBL_MIN);
    for (int i = 0; i < size; i++) {
        double *weight = &fit->rules->terms[fit->weights[i]].weight;
        const double moved = *weight - fit->gradient[i];
        /* A weight of 0 would drop its term, and that is for the caller to decide. */
        if (isfinite(moved) && moved != 0) {
            *weight = moved;
        }
    }
}

static void minimize(number_fit *fit) {
    double best_loss = measure(fit);
    double loss = best_loss;
    double damping = FIRST_DAMPING;
    for (int step = 0; step < fit->plan->steps && best_loss > 0; step++) {
        fit->steepness = fmin(MAX_STEEPNESS, fmax(STEEPNESS_TIMES_LOSS / loss,
                                                  FIRST_STEEPNESS * pow(STEEPNESS_GROWTH, step)));
        build_system(fit);
        take_step(fit, damping);
        loss = measure(fit);
        if (loss < best_loss) {
            best_loss = loss;
            gt_rules_assign(fit->best, fit->rules);
        } else if (!(loss < TOLERATED_RISE * best_loss)) {
            damping *= DAMPING_FACTOR;
            gt_rules_assign(fit->rules, fit->best);
            loss = measure(fit);
        }
    }
    gt_rules_assign(fit->rules, fit->best);
}

static void list_weights(void *context, gt_sum sum) {
    number_fit *fit = context;
    for (int i = sum.first; i < sum.first + sum.count; i++) {
        if (gt_term_is_tunable(fit->rules, sum, i)) {
            fit->weights[fit->weight_count++] = i;
        }
    }
}

static void measure_variances(number_fit *fit) {
    for (int k = 0; fit->plan->spaces->continuous && k < fit->rules->outputs; k++) {
        gt_moments actions = {0};
        for (int index = 0; index < fit->sample_count; index++) {
            gt_moments_add(&actions, labels_of(fit, sample_of(fit, index))[GT_SAMPLE_SCORES + k]);
        }
        const double scale = gt_moments_scale(&actions);
        fit->inverse_variances[k] = 1 / (scale * scale * fit->rules->outputs);
    }
}

static gt_status fit_numbers(number_fit *fit, gt_arena *arena, gt_error *error) {
    const gt_rules *rules = fit->rules;
    fit->weights = GT_NEW(arena, int, rules->term_count);
    GT_TRY(gt_arena_check(arena, error));
    gt_rules_visit_sums(rules, list_weights, fit);
    const int size = fit->weight_count;
    if (size == 0 || size > MAX_WEIGHTS || fit->sample_count == 0) {
        return GT_OK;
    }
    fit->best = gt_rules_clone(rules, arena);
    fit->inverse_variances = GT_NEW(arena, double, rules->outputs);
    fit->margins = GT_NEW(arena, gt_moments, rules->condition_count);
    fit->term_gradient = GT_NEW(arena, double, rules->term_count);
    fit->nonzero = GT_NEW(arena, int, size);
    fit->gradient = GT_NEW(arena, double, size);
    fit->hessian = GT_NEW(arena, double, (size * size));
    GT_TRY(gt_tape_open(&fit->tape, rules, arena, error));
    GT_TRY(gt_tape_open(&fit->flipped_tape, rules, arena, error));
    measure_variances(fit);
    minimize(fit);
    gt_rules_absorb_readers(fit->rules);
    return gt_rules_use_unit_scales(fit->rules, error);
}

gt_status gt_fit_numbers(const gt_fit_plan *plan, gt_rules *rules, gt_error *error) {
    gt_arena arena = {0};
    number_fit fit = {.plan = plan,
                      .rules = rules,
                      .sample_count = GT_MIN(plan->max_samples, plan->samples->count)};
    const gt_status status = fit_numbers(&fit, &arena, error);
    gt_arena_free(&arena);
    return status;
}
