#include "harden/formula/fit.h"

#include "base/least_squares.h"
#include "base/linear_system.h"
#include "harden/taped_loss.h"
#include "rules/passes/absorb.h"
#include "rules/passes/unit_scales.h"

#include <string.h>

/* An exact step costs the cube of the number of weights, and for each sample the square of a sum's
 * terms. Beyond these, conjugate gradients find the step, from at most that many derivatives. */
enum { MAX_EXACT_WEIGHTS = 400, MAX_EXACT_TERMS = 40 };
enum { MAX_DERIVATIVES = 1 << 24, MAX_ROWS = 1 << 20 };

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
    gt_taped_loss loss;
    double steepness;

    int *weights; /* [weight_count]: the terms that are tuned */
    int weight_count;
    int longest_sum;       /* in tuned terms */
    double *term_gradient; /* [term_count]: of one margin or action */
    int *nonzero;          /* [weight_count]: scratch */
    double *derivatives;   /* [weight_count]: scratch, those by `nonzero` */
    double *gradient;      /* [weight_count] */
    double *hessian;       /* [weight_count][weight_count], the lower triangle; or NULL */
    gt_least_squares rows; /* where there is no `hessian` */
} number_fit;

static void add_to_hessian(number_fit *fit, int count, double curvature) {
    for (int i = 0; i < count; i++) {
        double *row = &fit->hessian[fit->nonzero[i] * fit->weight_count];
        const double factor = curvature * fit->derivatives[i];
        for (int j = 0; j <= i; j++) {
            row[fit->nonzero[j]] += factor * fit->derivatives[j];
        }
    }
}

/* Adds the quantity whose derivatives are in `term_gradient`, by which the loss has that slope and
 * that curvature. */
static void add_to_system(number_fit *fit, double slope, double curvature) {
    int count = 0;
    for (int i = 0; i < fit->weight_count; i++) {
        const double derivative = fit->term_gradient[fit->weights[i]];
        if (derivative != 0) {
            fit->nonzero[count] = i;
            fit->derivatives[count++] = derivative;
        }
    }
    memset(fit->term_gradient, 0, (size_t)fit->rules->term_count * sizeof *fit->term_gradient);
    if (fit->hessian) {
        add_to_hessian(fit, count, curvature);
    } else if (!gt_least_squares_add_row(&fit->rows, fit->nonzero, fit->derivatives, count,
                                         sqrt(fmax(0, curvature)))) {
        return;
    }
    for (int i = 0; i < count; i++) {
        fit->gradient[fit->nonzero[i]] += slope * fit->derivatives[i];
    }
}

static void add_condition(number_fit *fit, const gt_taped_condition *taped, const float *sample,
                          double loss) {
    const gt_comparison comparison = fit->rules->conditions[taped->condition].comparison;
    const double scale = fit->steepness / gt_moments_scale(&fit->loss.margins[taped->condition]);
    if (!gt_comparison_is_order(comparison) || !(fabs(scale * taped->margin) < MAX_LOGIT)) {
        return;
    }
    const double stake = gt_taped_loss_flipped(&fit->loss, sample, taped->condition) - loss;
    if (stake == 0) {
        return;
    }
    const bool is_above =
        gt_compare(taped->margin, comparison, 0) != gt_comparison_is_less(comparison);
    const double signed_scale = is_above == (stake > 0) ? scale : -scale;
    const double sigmoid = 1 / (1 + exp(-signed_scale * taped->margin));
    const double right = PROBABILITY_FLOOR + (1 - 2 * PROBABILITY_FLOOR) * sigmoid;
    const double rise = (1 - 2 * PROBABILITY_FLOOR) * sigmoid * (1 - sigmoid) * signed_scale;
    gt_tape_margin_gradient(&fit->loss.tape, taped, fit->term_gradient);
    /* The curvature is Fisher's, which is never negative. */
    add_to_system(fit, -fabs(stake) * rise / right,
                  fabs(stake) * rise * rise / (right * (1 - right)));
}

static void add_action(number_fit *fit, int dimension, double target) {
    const double action = fit->loss.tape.actions[dimension];
    const double clipped = gt_tape_clipped_action(&fit->loss.tape, dimension);
    /* An action beyond its bound is right if the target lies there too. */
    if (clipped != action && (action - clipped) * (target - clipped) >= 0) {
        return;
    }
    const double curvature = 2 * fit->loss.action_weights[dimension];
    gt_tape_action_gradient(&fit->loss.tape, dimension, fit->term_gradient);
    /* Far beyond the bound the true loss is flat, so such a sample pulls only as hard as it errs.
     */
    const double error = clipped - target;
    add_to_system(fit, curvature * error,
                  clipped == action ? curvature : curvature * error / (action - target));
}

static void build_system(number_fit *fit) {
    const size_t size = (size_t)fit->weight_count;
    memset(fit->gradient, 0, size * sizeof *fit->gradient);
    if (fit->hessian) {
        memset(fit->hessian, 0, size * size * sizeof *fit->hessian);
    } else {
        gt_least_squares_clear(&fit->rows);
    }
    for (int index = 0; index < fit->loss.sample_count; index++) {
        const float *sample = gt_taped_loss_sample(&fit->loss, index);
        const double loss = gt_taped_loss_run(&fit->loss, sample);
        for (int i = 0; i < fit->loss.tape.condition_count; i++) {
            add_condition(fit, &fit->loss.tape.conditions[i], sample, loss);
        }
        for (int k = 0; fit->plan->spaces->continuous && k < fit->rules->outputs; k++) {
            add_action(fit, k, gt_taped_loss_target(&fit->loss, sample, k));
        }
    }
}

/* The gradient becomes the step. */
static void solve_system(number_fit *fit, double damping) {
    if (!fit->hessian) {
        gt_least_squares_solve(&fit->rows, damping, fit->gradient);
        return;
    }
    const int size = fit->weight_count;
    for (int i = 0; i < size; i++) {
        double *diagonal = &fit->hessian[i * size + i];
        *diagonal = *diagonal > 0 ? *diagonal * (1 + damping) : 1;
    }
    gt_solve_positive_definite(fit->hessian, fit->gradient, size, DBL_MIN);
}

static void take_step(number_fit *fit, double damping) {
    solve_system(fit, damping);
    for (int i = 0; i < fit->weight_count; i++) {
        double *weight = &fit->rules->terms[fit->weights[i]].weight;
        const double moved = *weight - fit->gradient[i];
        /* A weight of 0 would drop its term, and that is for the caller to decide. */
        if (isfinite(moved) && moved != 0) {
            *weight = moved;
        }
    }
}

static void minimize(number_fit *fit) {
    double best_loss = gt_taped_loss_measure(&fit->loss);
    double loss = best_loss;
    double damping = FIRST_DAMPING;
    for (int step = 0; step < fit->plan->steps && best_loss > 0; step++) {
        fit->steepness = fmin(MAX_STEEPNESS, fmax(STEEPNESS_TIMES_LOSS / loss,
                                                  FIRST_STEEPNESS * pow(STEEPNESS_GROWTH, step)));
        build_system(fit);
        take_step(fit, damping);
        loss = gt_taped_loss_measure(&fit->loss);
        if (loss < best_loss) {
            best_loss = loss;
            gt_rules_assign(fit->best, fit->rules);
        } else if (!(loss < TOLERATED_RISE * best_loss)) {
            damping *= DAMPING_FACTOR;
            gt_rules_assign(fit->rules, fit->best);
            loss = gt_taped_loss_measure(&fit->loss);
        }
    }
    gt_rules_assign(fit->rules, fit->best);
}

static void list_weights(void *context, gt_sum sum) {
    number_fit *fit = context;
    const int first = fit->weight_count;
    for (int i = sum.first; i < sum.first + sum.count; i++) {
        if (gt_term_is_tunable(fit->rules, sum, i)) {
            fit->weights[fit->weight_count++] = i;
        }
    }
    fit->longest_sum = GT_MAX(fit->longest_sum, fit->weight_count - first);
}

static gt_status allocate_system(number_fit *fit, gt_arena *arena, gt_error *error) {
    const gt_rules *rules = fit->rules;
    const int size = fit->weight_count;
    fit->term_gradient = GT_NEW(arena, double, rules->term_count);
    fit->nonzero = GT_NEW(arena, int, size);
    fit->derivatives = GT_NEW(arena, double, size);
    fit->gradient = GT_NEW(arena, double, size);
    if (size <= MAX_EXACT_WEIGHTS && fit->longest_sum <= MAX_EXACT_TERMS) {
        fit->hessian = GT_NEW(arena, double, (size * size));
        return gt_arena_check(arena, error);
    }
    const int actions = fit->plan->spaces->continuous ? rules->outputs : 0;
    const double rows = (double)fit->loss.sample_count * (rules->condition_count + actions);
    /* Without features, no two rows of a sample overlap. */
    const bool has_features = rules->variable_count > rules->inputs;
    const double derivatives = size * (has_features ? rows : fit->loss.sample_count);
    return gt_least_squares_open(&fit->rows, size, (int)fmin(rows, MAX_ROWS),
                                 (int)fmin(derivatives, MAX_DERIVATIVES), arena, error);
}

static gt_status open_and_minimize(number_fit *fit, gt_arena *arena, gt_error *error) {
    const gt_fit_plan *plan = fit->plan;
    fit->best = gt_rules_clone(fit->rules, arena);
    GT_TRY(gt_taped_loss_open(&fit->loss, fit->rules, plan->spaces, plan->samples,
                              plan->max_samples, arena, error));
    GT_TRY(allocate_system(fit, arena, error));
    minimize(fit);
    return GT_OK;
}

static gt_journal_key key_of(const gt_fit_plan *plan, const gt_rules *rules) {
    gt_journal_key key = gt_journal_key_for("fit");
    if (plan->journal) {
        gt_journal_key_add(&key, &plan->steps, sizeof plan->steps);
        gt_journal_key_add_samples(&key, plan->samples, plan->max_samples);
        gt_journal_key_add_rules(&key, rules);
    }
    return key;
}

/* The journal keeps the weights that are tuned. */
static gt_status minimize_once(number_fit *fit, gt_arena *arena, gt_error *error) {
    gt_journal *journal = fit->plan->journal;
    gt_term *terms = fit->rules->terms;
    double *weights = GT_NEW(arena, double, fit->weight_count);
    GT_TRY(gt_arena_check(arena, error));
    const gt_journal_key key = key_of(fit->plan, fit->rules);
    const gt_journal_part part = GT_JOURNAL_ARRAY(weights, fit->weight_count);
    if (gt_journal_read(journal, key, &part, 1)) {
        for (int i = 0; i < fit->weight_count; i++) {
            if (!isfinite(weights[i]) || weights[i] == 0) {
                return gt_journal_refuse(error);
            }
            terms[fit->weights[i]].weight = weights[i];
        }
        return GT_OK;
    }
    GT_TRY(open_and_minimize(fit, arena, error));
    bool is_storable = true;
    for (int i = 0; i < fit->weight_count; i++) {
        weights[i] = terms[fit->weights[i]].weight;
        is_storable = is_storable && isfinite(weights[i]) && weights[i] != 0;
    }
    if (is_storable) {
        gt_journal_write_soon(journal, key, &part, 1);
    }
    return GT_OK;
}

static gt_status fit_numbers(number_fit *fit, gt_arena *arena, gt_error *error) {
    const gt_fit_plan *plan = fit->plan;
    const gt_rules *rules = fit->rules;
    fit->weights = GT_NEW(arena, int, rules->term_count);
    GT_TRY(gt_arena_check(arena, error));
    gt_rules_visit_sums(rules, list_weights, fit);
    if (fit->weight_count == 0 || plan->samples->count == 0) {
        return GT_OK;
    }
    GT_TRY(minimize_once(fit, arena, error));
    gt_rules_absorb_readers(fit->rules);
    return gt_rules_use_unit_scales(fit->rules, error);
}

gt_status gt_fit_numbers(const gt_fit_plan *plan, gt_rules *rules, gt_error *error) {
    gt_arena arena = {0};
    number_fit fit = {.plan = plan, .rules = rules};
    const gt_status status = fit_numbers(&fit, &arena, error);
    gt_arena_free(&arena);
    return status;
}
