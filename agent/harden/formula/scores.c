#include "harden/formula/scores.h"

#include "harden/formula/fit.h"
#include "policy/cascade/to_rules.h"
#include "rules/algebra.h"
#include "train/logistic.h"

#include <float.h>
enum { FITTED_SAMPLES = 6000, NEWTON_STEPS = 8 };
static const double RIDGE = 1e-4;

/* An action gets a score if it is taken in this share of the samples. */
static const double MIN_ACTION_SHARE = 0.002;
/* With more, the chain of max() is longer than a tree. */
enum { MAX_SCORED_ACTIONS = 8 };

/* The half-width of a dead band before it is fitted, as a share of its feature's size. */
static const double FIRST_BAND = 0.3;
/* See asymmetry(). */
static const double MAX_ASYMMETRY = 2.5;
/* An input lies about 0 if its mean is within this many standard deviations of that. */
static const double NEAR_ZERO = 0.6;

/* Fitting tunes only the weights that are not 0. */
static const double FIRST_WEIGHT = 1e-6;

typedef struct {
    const gt_rules *like;
    const gt_spaces *spaces;
    bool is_sparse;
    const bool *is_flag; /* [inputs] */
    gt_journal *journal;
    gt_arena *scratch;
    gt_moments *inputs;
    int count;                       /* of the actions that get a score */
    int actions[MAX_SCORED_ACTIONS]; /* their indices */
    int counts[MAX_SCORED_ACTIONS];  /* and how many samples take each */
    double *weights;                 /* [count][1 + inputs], over standardised inputs */
} score_fit;

/* Scores are measured from the mean of these two, which are one action or a mirrored pair. */
typedef struct {
    int first, second;
} score_origin;

static gt_rules_builder start_rules(const gt_rules *like, gt_arena *arena) {
    gt_rules_builder builder = gt_builder_start(arena);
    for (int i = 0; i < like->inputs; i++) {
        gt_builder_argument(&builder, gt_arena_copy(arena, like->names[i]));
    }
    return builder;
}

static gt_status refit(const score_fit *fit, const gt_samples *samples, gt_rules *rules,
                       gt_error *error) {
    const gt_fit_plan plan = {.spaces = fit->spaces,
                              .samples = samples,
                              .max_samples = FITTED_SAMPLES,
                              .steps = NEWTON_STEPS,
                              .journal = fit->journal};
    return gt_fit_numbers(&plan, rules, error);
}

static gt_status fit_linear_map(const score_fit *fit, const gt_samples *samples, gt_arena *arena,
                                gt_rules **rules, gt_error *error) {
    gt_rules_builder builder = start_rules(fit->like, arena);
    for (int k = 0; k < fit->spaces->action_count; k++) {
        for (int i = 0; i < samples->inputs; i++) {
            if (gt_moments_std(&fit->inputs[i]) > 0) {
                gt_builder_term(&builder, i, FIRST_WEIGHT / gt_moments_scale(&fit->inputs[i]));
            }
        }
        const gt_sum sum =
            gt_builder_constant(&builder, gt_action_centre(fit->spaces, k) + FIRST_WEIGHT);
        gt_builder_expression(&builder, gt_clipped_to_action(fit->spaces, k, sum));
    }
    gt_builder_return_values(&builder, GT_RETURNS_EXPRESSIONS, GT_NONE);
    GT_TRY(gt_builder_finish(&builder, rules, error));
    return refit(fit, samples, *rules, error);
}

/* Sets ranks: [action_count] to each action's place among the scored ones, or GT_NONE. Returns
 * whether scores can be fitted. */
static bool choose_actions(score_fit *fit, const gt_samples *samples, int *ranks) {
    int taken[GT_MAX_ACTIONS] = {0};
    for (int index = 0; index < samples->count; index++) {
        taken[(int)gt_sample_at(samples, index)[samples->inputs + GT_SAMPLE_ACTION]]++;
    }
    for (int action = 0; action < fit->spaces->action_count; action++) {
        ranks[action] = GT_NONE;
        if (taken[action] > MIN_ACTION_SHARE * samples->count) {
            if (fit->count == MAX_SCORED_ACTIONS) {
                return false;
            }
            ranks[action] = fit->count;
            fit->counts[fit->count] = taken[action];
            fit->actions[fit->count++] = action;
        }
    }
    return fit->count > 1 && fit->count * (1 + samples->inputs) <= GT_MOST_LOGISTIC_WEIGHTS;
}

static gt_status fit_weights(score_fit *fit, const gt_samples *samples, const int *ranks,
                             gt_error *error) {
    const int inputs = samples->inputs;
    const int read = GT_MIN(FITTED_SAMPLES, samples->count);
    float *rows = GT_NEW(fit->scratch, float, (read * (inputs + 1)));
    fit->weights = GT_NEW(fit->scratch, double, (fit->count * (1 + inputs)));
    GT_TRY(gt_arena_check(fit->scratch, error));
    int row_count = 0;
    for (int index = 0; index < read; index++) {
        const float *sample = gt_sample_spaced(samples, index, read);
        const int rank = ranks[(int)sample[inputs + GT_SAMPLE_ACTION]];
        if (rank == GT_NONE) {
            continue;
        }
        float *row = &rows[row_count++ * (inputs + 1)];
        for (int i = 0; i < inputs; i++) {
            row[i] = (float)((sample[i] - fit->inputs[i].mean) / gt_moments_scale(&fit->inputs[i]));
        }
        row[inputs] = (float)rank;
    }
    const gt_logistic_data data = {
        .inputs = inputs, .actions = fit->count, .count = row_count, .rows = rows, .ridge = RIDGE};
    return gt_logistic_fit(&data, NEWTON_STEPS, fit->weights, error);
}

/* `column` is 0 for the bias. */
static double relative_weight(const score_fit *fit, score_origin origin, int rank, int column) {
    const int width = 1 + fit->like->inputs;
    const double *weights = &fit->weights[column];
    return weights[rank * width] -
           (weights[origin.first * width] + weights[origin.second * width]) / 2;
}

/* If two actions mirror each other, they are equally common, and the difference of their scores is
 * an odd function of inputs that lie about 0. This is how far a pair is from that. */
static double asymmetry(const score_fit *fit, score_origin pair) {
    double squares = 0;
    double offsets = 0;
    double constant = relative_weight(fit, pair, pair.first, 0);
    for (int i = 0; i < fit->like->inputs; i++) {
        const double weight = relative_weight(fit, pair, pair.first, 1 + i);
        const double offset = weight * fit->inputs[i].mean / gt_moments_scale(&fit->inputs[i]);
        squares += weight * weight;
        offsets += fabs(offset);
        constant -= offset;
    }
    const double first = fit->counts[pair.first];
    const double second = fit->counts[pair.second];
    return (offsets + fabs(constant)) / sqrt(fmax(DBL_MIN, squares)) +
           fabs(first - second) / (first + second);
}

/* The pair that mirror each other best, or the first action if no two do. */
static score_origin choose_origin(const score_fit *fit) {
    score_origin best = {0};
    double least = MAX_ASYMMETRY;
    for (int first = 0; first < fit->count && fit->count > 2; first++) {
        for (int second = first + 1; second < fit->count; second++) {
            const score_origin pair = {.first = first, .second = second};
            const double found = asymmetry(fit, pair);
            if (found < least) {
                best = pair;
                least = found;
            }
        }
    }
    return best;
}

static double score_norm(const score_fit *fit, score_origin origin, int rank) {
    double squares = 0;
    for (int i = 0; i < fit->like->inputs; i++) {
        squares += pow(relative_weight(fit, origin, rank, 1 + i), 2);
    }
    return sqrt(squares);
}

/* The share of an action's score, by squares, that comes from one input. */
static double input_share(const score_fit *fit, score_origin origin, int rank, int input) {
    return pow(relative_weight(fit, origin, rank, 1 + input) /
                   fmax(DBL_MIN, score_norm(fit, origin, rank)),
               2);
}

/* In a mirror, an input either changes its sign or does not. So it belongs either to the mirrored
 * pair's feature or to the other scores, and it goes where it has the larger share. That may be
 * wrong for a weak input, so the feature also gets any input that lies about 0. */
static bool reads_input(const score_fit *fit, score_origin origin, int rank, int input) {
    if (origin.first == origin.second || !fit->is_sparse) {
        return true;
    }
    if (fit->is_flag[input]) {
        return false;
    }
    double elsewhere = 0;
    for (int other = 0; other < fit->count; other++) {
        if (other != origin.first && other != origin.second) {
            elsewhere += input_share(fit, origin, other, input) / (fit->count - 2);
        }
    }
    const bool is_odd = input_share(fit, origin, origin.second, input) > elsewhere;
    if (rank != origin.second) {
        return !is_odd;
    }
    return is_odd ||
           fabs(fit->inputs[input].mean) < NEAR_ZERO * gt_moments_std(&fit->inputs[input]);
}

/* The action that is taken between two mirrored ones. It is likeliest to be the one whose score
 * varies least, apart from `excluded`. */
static int idle_action(const score_fit *fit, score_origin pair, int excluded) {
    int idle = GT_NONE;
    for (int rank = 0; rank < fit->count; rank++) {
        if (rank != pair.first && rank != pair.second && rank != excluded &&
            (idle == GT_NONE || score_norm(fit, pair, rank) < score_norm(fit, pair, idle))) {
            idle = rank;
        }
    }
    return idle;
}

/* Assigns an action's score to a feature, and gives that. */
static gt_symbolic assign_score(const score_fit *fit, score_origin origin, int rank,
                                gt_rules_builder *builder) {
    double constant = relative_weight(fit, origin, rank, 0);
    for (int i = 0; i < fit->like->inputs; i++) {
        const double weight =
            relative_weight(fit, origin, rank, 1 + i) / gt_moments_scale(&fit->inputs[i]);
        if (gt_moments_std(&fit->inputs[i]) > 0 && reads_input(fit, origin, rank, i)) {
            gt_builder_term(builder, i, weight);
            constant -= weight * fit->inputs[i].mean;
        }
    }
    const int feature = gt_builder_numbered_feature(builder, fit->like);
    gt_builder_assign(builder, feature, gt_builder_constant(builder, constant));
    return gt_symbolic_variable(feature, fit->scratch);
}

/* Returns the action if `score` beats `rival`, and goes on in the `else`. */
static void return_if_above(const score_fit *fit, gt_symbolic score, gt_symbolic rival, int rank,
                            gt_rules_builder *builder) {
    const gt_sum left = gt_symbolic_write(score, builder);
    gt_builder_condition(builder, left, GT_ABOVE, gt_symbolic_write(rival, builder));
    const int test = gt_builder_if(builder);
    gt_builder_return_action(builder, fit->spaces->action_start + fit->actions[rank], GT_NONE);
    gt_builder_else(builder, test);
}

/* The other actions come first, each above a threshold of its own. Then the mirrored feature has a
 * dead band, in which the idle action is taken. */
static void build_priorities(const score_fit *fit, score_origin pair, int idle,
                             gt_rules_builder *builder) {
    const gt_symbolic zero = gt_symbolic_number(0);
    const gt_symbolic mirrored = assign_score(fit, pair, pair.second, builder);
    for (int rank = fit->count - 1; rank >= 0; rank--) {
        if (rank != pair.first && rank != pair.second && rank != idle) {
            return_if_above(fit, assign_score(fit, pair, rank, builder),
                            gt_symbolic_number(score_norm(fit, pair, pair.second)), rank, builder);
        }
    }
    return_if_above(fit, gt_symbolic_number(FIRST_BAND * score_norm(fit, pair, pair.second)),
                    gt_symbolic_operate(GT_OP_ABS, mirrored, zero, fit->scratch), idle, builder);
    return_if_above(fit, mirrored, zero, pair.second, builder);
}

/* Each action in turn is tested against the best of those after it, and the origin comes last. */
static void build_chain(const score_fit *fit, score_origin origin, gt_rules_builder *builder) {
    const gt_symbolic zero = gt_symbolic_number(0);
    const bool is_mirrored = origin.first != origin.second;
    const gt_symbolic mirrored =
        is_mirrored ? assign_score(fit, origin, origin.second, builder) : zero;

    gt_symbolic scores[MAX_SCORED_ACTIONS] = {0};
    gt_symbolic rivals[MAX_SCORED_ACTIONS] = {0};
    gt_symbolic best = gt_symbolic_operate(GT_OP_ABS, mirrored, zero, fit->scratch);
    for (int rank = 0; rank < fit->count; rank++) {
        if (rank != origin.first && rank != origin.second) {
            scores[rank] = assign_score(fit, origin, rank, builder);
            rivals[rank] = best;
            best = gt_symbolic_operate(GT_OP_MAX, best, scores[rank], fit->scratch);
        }
    }
    for (int rank = fit->count - 1; rank >= 0; rank--) {
        if (rank != origin.first && rank != origin.second) {
            return_if_above(fit, scores[rank], rivals[rank], rank, builder);
        }
    }
    if (is_mirrored) {
        return_if_above(fit, mirrored, zero, origin.second, builder);
    }
}

/* It is a chain if `idle` is GT_NONE. */
static gt_status build_formula(const score_fit *fit, score_origin origin, int idle, gt_arena *arena,
                               gt_rules **rules, gt_error *error) {
    gt_rules_builder builder = start_rules(fit->like, arena);
    if (idle != GT_NONE) {
        build_priorities(fit, origin, idle, &builder);
    } else {
        build_chain(fit, origin, &builder);
    }
    gt_builder_return_action(&builder, fit->spaces->action_start + fit->actions[origin.first],
                             GT_NONE);
    GT_TRY(gt_arena_check(fit->scratch, error));
    GT_TRY(gt_builder_finish(&builder, rules, error));
    (*rules)->action_start = fit->spaces->action_start;
    (*rules)->outputs = fit->spaces->action_count;
    return GT_OK;
}

static gt_status fit_formulas(score_fit *fit, const gt_samples *samples, gt_arena *arena,
                              gt_rules **formulas, gt_error *error) {
    fit->inputs = GT_NEW(fit->scratch, gt_moments, samples->inputs);
    GT_TRY(gt_arena_check(fit->scratch, error));
    gt_samples_add_to_moments(samples, fit->inputs);
    if (fit->spaces->continuous) {
        return fit_linear_map(fit, samples, arena, &formulas[0], error);
    }
    int ranks[GT_MAX_ACTIONS] = {0};
    if (fit->spaces->has_action_masks || !choose_actions(fit, samples, ranks)) {
        return GT_OK;
    }
    GT_TRY(fit_weights(fit, samples, ranks, error));
    const score_origin origin = choose_origin(fit);
    const int forms = fit->is_sparse && origin.first != origin.second ? GT_SCORE_FORMS : 1;
    int idle = GT_NONE;
    for (int form = 0; form < forms; form++) {
        if (form > 0) {
            idle = idle_action(fit, origin, idle);
            if (idle == GT_NONE) {
                break;
            }
        }
        GT_TRY(build_formula(fit, origin, idle, arena, &formulas[form], error));
        GT_TRY(refit(fit, samples, formulas[form], error));
    }
    return GT_OK;
}

gt_status gt_fit_score_formulas(const gt_rules *like, const gt_evaluator *evaluator,
                                gt_arena *arena, gt_rules **formulas, gt_error *error) {
    gt_arena scratch = {0};
    score_fit fit = {.like = like,
                     .spaces = evaluator->spaces,
                     .is_sparse = evaluator->by_return,
                     .is_flag = evaluator->is_flag,
                     .journal = evaluator->journal,
                     .scratch = &scratch};
    for (int form = 0; form < GT_SCORE_FORMS; form++) {
        formulas[form] = NULL;
    }
    const gt_status status = fit_formulas(&fit, evaluator->training, arena, formulas, error);
    gt_arena_free(&scratch);
    return status;
}
