#include "harden/gradient/start.h"

#include "harden/formula/fit.h"
#include "policy/cascade/to_rules.h"
#include "rules/algebra.h"

enum { MAX_NUMBERS = 320, MIN_INPUTS = 8, FITTED_SAMPLES = 12000, FIT_STEPS = 20 };
enum { SCREENED_SAMPLES = 2000 };

/* An input of which the chosen ones leave less than this share of the variance adds only noise. */
static const double MIN_OWN_VARIANCE = 0.01;

/* Fitting tunes only the weights that are not 0. */
static const double FIRST_WEIGHT = 1e-3;

typedef struct {
    const gt_samples *samples;
    const gt_spaces *spaces;
    double first_std; /* of an action's sum of inputs, as a share of half its range */
    gt_arena scratch;
    gt_moments *moments; /* [inputs] */
    bool *is_chosen;     /* [inputs] */
    int chosen_count;
    int rows;
    /* [inputs + actions][rows]: what the chosen inputs leave of each, from a length of 1 */
    double *residuals;
} formula_start;

static double dot(const formula_start *start, int first, int second) {
    double sum = 0;
    for (int row = 0; row < start->rows; row++) {
        sum += start->residuals[first * start->rows + row] *
               start->residuals[second * start->rows + row];
    }
    return sum;
}

static void standardize_column(formula_start *start, int column) {
    const gt_samples *samples = start->samples;
    const int offset = column < samples->inputs ? column : column + GT_SAMPLE_SCORES;
    gt_moments moments = {0};
    for (int row = 0; row < start->rows; row++) {
        gt_moments_add(&moments, gt_sample_spaced(samples, row, start->rows)[offset]);
    }
    for (int row = 0; row < start->rows; row++) {
        start->residuals[column * start->rows + row] =
            (gt_sample_spaced(samples, row, start->rows)[offset] - moments.mean) /
            gt_moments_scale(&moments) / sqrt(start->rows);
    }
}

/* The input that explains most of what is left of the actions, or GT_NONE. */
static int most_useful_input(const formula_start *start) {
    const int inputs = start->samples->inputs;
    int best = GT_NONE;
    double best_gain = -1;
    for (int i = 0; i < inputs; i++) {
        const double variance = dot(start, i, i);
        if (start->is_chosen[i] || variance < MIN_OWN_VARIANCE) {
            continue;
        }
        double gain = 0;
        for (int k = 0; k < start->spaces->action_count; k++) {
            gain += pow(dot(start, i, inputs + k), 2) / variance;
        }
        if (gain > best_gain) {
            best = i;
            best_gain = gain;
        }
    }
    return best;
}

/* It is forward selection, by Gram-Schmidt. */
static void choose_inputs(formula_start *start, int wanted) {
    const int columns = start->samples->inputs + start->spaces->action_count;
    for (int column = 0; column < columns; column++) {
        standardize_column(start, column);
    }
    for (int chosen = most_useful_input(start); chosen != GT_NONE && start->chosen_count < wanted;
         chosen = most_useful_input(start)) {
        start->is_chosen[chosen] = true;
        start->chosen_count++;
        const double variance = dot(start, chosen, chosen);
        for (int column = 0; column < columns; column++) {
            const double factor = column == chosen ? 0 : dot(start, column, chosen) / variance;
            for (int row = 0; row < start->rows; row++) {
                start->residuals[column * start->rows + row] -=
                    factor * start->residuals[chosen * start->rows + row];
            }
        }
    }
}

/* A random sum of the chosen inputs, with about that standard deviation and a mean of 0. */
static gt_symbolic random_sum(formula_start *start, double std, gt_random *random) {
    gt_symbolic sum = gt_symbolic_number(std * FIRST_WEIGHT);
    for (int i = 0; i < start->samples->inputs; i++) {
        if (start->is_chosen[i]) {
            const double weight = std * gt_random_normal(random) / sqrt(start->chosen_count) /
                                  gt_moments_scale(&start->moments[i]);
            sum = gt_symbolic_add(sum, weight, gt_symbolic_variable(i, &start->scratch),
                                  &start->scratch);
            sum.constant -= weight * start->moments[i].mean;
        }
    }
    return sum;
}

static gt_status build(formula_start *start, const gt_rules *like, int hinges, gt_random *random,
                       gt_arena *arena, gt_rules **rules, gt_error *error) {
    gt_arena *scratch = &start->scratch;
    gt_rules_builder builder = gt_builder_start(arena);
    for (int i = 0; i < like->inputs; i++) {
        gt_builder_argument(&builder, gt_arena_copy(arena, like->names[i]));
    }
    for (int hinge = 0; hinge < hinges; hinge++) {
        const gt_symbolic value = gt_symbolic_operate(GT_OP_MAX, random_sum(start, 1, random),
                                                      gt_symbolic_number(0), scratch);
        const int feature = gt_builder_numbered_feature(&builder, like);
        gt_builder_assign(&builder, feature, gt_symbolic_write(value, &builder));
    }
    for (int k = 0; k < start->spaces->action_count; k++) {
        const double radius = gt_action_half_range(start->spaces, k);
        gt_symbolic sum = random_sum(start, start->first_std * radius, random);
        sum.constant += gt_action_centre(start->spaces, k);
        for (int hinge = 0; hinge < hinges; hinge++) {
            /* A hinge that nothing reads would get no gradient. */
            sum = gt_symbolic_add(sum, radius * gt_random_normal(random) / hinges,
                                  gt_symbolic_variable(like->inputs + hinge, scratch), scratch);
        }
        gt_builder_expression(
            &builder, gt_clipped_to_action(start->spaces, k, gt_symbolic_write(sum, &builder)));
    }
    gt_builder_return_values(&builder, GT_RETURNS_EXPRESSIONS, GT_NONE);
    GT_TRY(gt_arena_check(scratch, error));
    return gt_builder_finish(&builder, rules, error);
}

gt_status gt_refit_formula(const gt_evaluator *evaluator, const gt_samples *samples, int steps,
                           gt_rules *rules, gt_error *error) {
    const gt_fit_plan plan = {.spaces = evaluator->spaces,
                              .samples = samples,
                              .max_samples = FITTED_SAMPLES,
                              .steps = steps,
                              .journal = evaluator->journal};
    return gt_fit_numbers(&plan, rules, error);
}

/* `start` has its samples, its spaces and its first_std. */
static gt_status draw_formula(formula_start *start, const gt_rules *like, int hinges,
                              gt_random *random, gt_arena *arena, gt_rules **rules,
                              gt_error *error) {
    const gt_samples *samples = start->samples;
    const int actions = start->spaces->action_count;
    start->rows = GT_MIN(SCREENED_SAMPLES, samples->count);
    start->moments = GT_NEW(&start->scratch, gt_moments, samples->inputs);
    start->is_chosen = GT_NEW(&start->scratch, bool, samples->inputs);
    start->residuals = GT_NEW(&start->scratch, double, ((samples->inputs + actions) * start->rows));
    gt_status status = gt_arena_check(&start->scratch, error);
    if (status == GT_OK) {
        gt_samples_add_to_moments(samples, start->moments);
        choose_inputs(start, GT_MAX(MIN_INPUTS, MAX_NUMBERS / (actions + hinges) - 1));
        status = build(start, like, hinges, random, arena, rules, error);
    }
    gt_arena_free(&start->scratch);
    return status;
}

gt_status gt_fit_hinge_formula(const gt_evaluator *evaluator, const gt_rules *like, int hinges,
                               gt_random *random, gt_arena *arena, gt_rules **rules,
                               gt_error *error) {
    formula_start start = {
        .samples = evaluator->training, .spaces = evaluator->spaces, .first_std = FIRST_WEIGHT};
    GT_TRY(draw_formula(&start, like, hinges, random, arena, rules, error));
    return gt_refit_formula(evaluator, evaluator->training, FIT_STEPS, *rules, error);
}

gt_status gt_random_linear_map(const gt_evaluator *evaluator, const gt_rules *like,
                               const gt_samples *states, double std, gt_random *random,
                               gt_arena *arena, gt_rules **rules, gt_error *error) {
    formula_start start = {.samples = states, .spaces = evaluator->spaces, .first_std = std};
    return draw_formula(&start, like, 0, random, arena, rules, error);
}
