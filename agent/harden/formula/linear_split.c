#include "harden/formula/linear_split.h"

#include "base/floats.h"
#include "base/linear_system.h"

#include <string.h>

/* The bins of a line span this many standard deviations to either side of its mean. They are few,
 * since each threshold costs two regressions, and a fit moves it afterwards. */
enum { BINS = 32 };
static const double SPAN = 2.5;
/* Lines are tried at this many angles, among that many of the best inputs. */
enum { ANGLES = 8, PAIRED_INPUTS = 5 };
/* A side needs this many samples for each coefficient of a map. */
enum { SAMPLES_PER_COEFFICIENT = 3 };
static const double RIDGE = 1e-3; /* in samples */

/* A sample's row is a 1, its standardised regressors, and its weighted errors. The statistics of
 * some samples are the sums of the products of their rows with the rows' first `columns` entries:
 * [width][columns]. Their first entry counts the samples. */
typedef struct {
    const gt_taped_loss *loss;
    const float *const *samples;
    int count, inputs, outputs;
    gt_linear_splits *found;
    int columns, width, size;
    double *rows;                  /* [count][width] */
    double *bins;                  /* [BINS][size] */
    double *total, *side, *factor; /* each [size] */
    double explained_by_one;
    double *gains; /* [inputs]: scratch */
} split_search;

static double standardized(const split_search *search, int index, int input) {
    const gt_moments *moments = &search->found->moments[input];
    return (search->samples[index][input] - moments->mean) / gt_moments_scale(moments);
}

static double *errors_of(const split_search *search, int index) {
    return &search->rows[index * search->width + search->columns];
}

static void measure_errors(const split_search *search, gt_taped_loss *loss) {
    for (int index = 0; index < search->count; index++) {
        const float *sample = search->samples[index];
        gt_tape_run(&loss->tape, sample, GT_NONE);
        for (int k = 0; k < search->outputs; k++) {
            errors_of(search, index)[k] =
                sqrt(loss->action_weights[k]) *
                (gt_taped_loss_target(loss, sample, k) - gt_tape_clipped_action(&loss->tape, k));
        }
        for (int i = 0; i < search->inputs; i++) {
            gt_moments_add(&search->found->moments[i], sample[i]);
        }
    }
}

/* An input whose slope differs between the sides shows in the size of the errors, which grows with
 * its own. This is the covariance of the two squares. */
static double relevance(const split_search *search, int input) {
    const gt_moments *moments = &search->found->moments[input];
    const double scale = 1 / gt_moments_scale(moments);
    double sum = 0;
    for (int index = 0; index < search->count; index++) {
        const double value = (search->samples[index][input] - moments->mean) * scale;
        for (int k = 0; k < search->outputs; k++) {
            const double error = errors_of(search, index)[k];
            sum += error * error * (value * value - 1);
        }
    }
    return gt_moments_std(moments) > 0 ? fabs(sum) : 0;
}

static void choose_regressors(const split_search *search) {
    gt_linear_splits *found = search->found;
    for (int i = 0; i < search->inputs; i++) {
        search->gains[i] = relevance(search, i);
    }
    for (int i = 0; i < found->regressor_count; i++) {
        found->regressors[i] = gt_argmax(search->gains, search->inputs);
        search->gains[found->regressors[i]] = -1;
    }
    for (int index = 0; index < search->count; index++) {
        double *row = &search->rows[index * search->width];
        row[0] = 1;
        for (int i = 0; i < found->regressor_count; i++) {
            row[1 + i] = standardized(search, index, found->regressors[i]);
        }
    }
}

static void add_sample(const split_search *search, int index, double *restrict statistics) {
    const int columns = search->columns;
    const double *restrict row = &search->rows[index * search->width];
    for (int i = 0; i < search->width; i++) {
        for (int j = 0; j < columns; j++) {
            statistics[i * columns + j] += row[i] * row[j];
        }
    }
}

/* The squared error that a least-squares map removes. Cholesky's method, carried on into the rows
 * of the errors, leaves their projections there. It overwrites `statistics`. */
static double explained_error(const split_search *search, double *statistics) {
    const int columns = search->columns;
    double explained = 0;
    for (int i = 0; i < search->width; i++) {
        double *row = &statistics[i * columns];
        for (int j = 0; j < GT_MIN(i + 1, columns); j++) {
            const double *earlier = &statistics[j * columns];
            double rest = row[j];
            for (int k = 0; k < j; k++) {
                rest -= row[k] * earlier[k];
            }
            row[j] = i == j ? sqrt(fmax(rest, 0) + RIDGE) : rest / earlier[j];
            explained += i >= columns ? row[j] * row[j] : 0;
        }
    }
    return explained;
}

/* Sets `factor` to the statistics of `side`, or with an index of 1 to those of the other side. */
static void copy_side(const split_search *search, int index) {
    for (int i = 0; i < search->size; i++) {
        search->factor[i] = index == 0 ? search->side[i] : search->total[i] - search->side[i];
    }
}

static double gain_of_side(const split_search *search) {
    const double smaller = fmin(search->side[0], search->count - search->side[0]);
    if (smaller < SAMPLES_PER_COEFFICIENT * search->columns) {
        return 0;
    }
    double gain = -search->explained_by_one;
    for (int side = 0; side < 2; side++) {
        copy_side(search, side);
        gain += explained_error(search, search->factor);
    }
    return gain;
}

/* Replaces `best` if a threshold on the line gains more, and returns the line's own best gain. */
static double try_line(const split_search *search, gt_split line, gt_linear_split *best) {
    const int size = search->size;
    memset(search->bins, 0, (size_t)(BINS * size) * sizeof *search->bins);
    for (int index = 0; index < search->count; index++) {
        const double margin = gt_split_margin(&line, search->samples[index]);
        const int bin = (int)gt_clamp((margin / SPAN + 1) * BINS / 2, 0, BINS - 1);
        add_sample(search, index, &search->bins[bin * size]);
    }
    memset(search->side, 0, (size_t)size * sizeof *search->side);
    double own_gain = 0;
    for (int bin = BINS - 1; bin > 0; bin--) {
        for (int i = 0; i < size; i++) {
            search->side[i] += search->bins[bin * size + i];
        }
        const double gain = gain_of_side(search);
        own_gain = fmax(own_gain, gain);
        if (gain > best->gain) {
            best->gain = gain;
            best->split = line;
            best->split.constant -= SPAN * (2.0 * bin / BINS - 1);
        }
    }
    return own_gain;
}

static void try_lines(const split_search *search) {
    gt_linear_splits *found = search->found;
    for (int input = 0; input < search->inputs; input++) {
        search->gains[input] = try_line(search, gt_line_at(found->moments, input, input, 0),
                                        &found->splits[GT_AXIS_SPLIT]);
    }
    int paired[PAIRED_INPUTS];
    for (int i = 0; i < GT_MIN(PAIRED_INPUTS, search->inputs); i++) {
        paired[i] = gt_argmax(search->gains, search->inputs);
        search->gains[paired[i]] = -1;
        for (int step = 0; step < i * ANGLES; step++) {
            const double angle = (step % ANGLES + 0.5) * M_PI / ANGLES;
            try_line(search, gt_line_at(found->moments, paired[step / ANGLES], paired[i], angle),
                     &found->splits[GT_OBLIQUE_SPLIT]);
        }
    }
}

/* Solves for one action on one side, in the task's units. correction: [columns] */
static void fit_correction(const split_search *search, int side, int dimension,
                           double *correction) {
    const int columns = search->columns;
    copy_side(search, side);
    for (int i = 0; i < columns; i++) {
        search->factor[i * columns + i] += RIDGE;
        correction[i] = search->factor[(columns + dimension) * columns + i] /
                        sqrt(search->loss->action_weights[dimension]);
    }
    gt_solve_positive_definite(search->factor, correction, columns, RIDGE);
    for (int i = 1; i < columns; i++) {
        const gt_moments *moments = &search->found->moments[search->found->regressors[i - 1]];
        correction[i] /= gt_moments_scale(moments);
        correction[0] -= correction[i] * moments->mean;
    }
}

static void fit_corrections(const split_search *search, gt_linear_split *found) {
    memset(search->side, 0, (size_t)search->size * sizeof *search->side);
    for (int index = 0; index < search->count; index++) {
        if (gt_split_margin(&found->split, search->samples[index]) > 0) {
            add_sample(search, index, search->side);
        }
    }
    found->counts[0] = (int)search->side[0];
    found->counts[1] = search->count - found->counts[0];
    for (int row = 0; row < 2 * search->outputs; row++) {
        fit_correction(search, row / search->outputs, row % search->outputs,
                       &found->corrections[row * search->columns]);
    }
}

static void find_splits(split_search *search, gt_taped_loss *loss) {
    measure_errors(search, loss);
    choose_regressors(search);
    for (int index = 0; index < search->count; index++) {
        add_sample(search, index, search->total);
    }
    copy_side(search, 1);
    search->explained_by_one = explained_error(search, search->factor);
    try_lines(search);
    for (int kind = 0; kind < GT_SPLIT_KINDS; kind++) {
        if (search->found->splits[kind].gain > 0) {
            fit_corrections(search, &search->found->splits[kind]);
        }
    }
}

gt_status gt_find_linear_splits(gt_taped_loss *loss, const float *const *samples, int count,
                                gt_arena *arena, gt_linear_splits *found, gt_error *error) {
    const int inputs = loss->rules->inputs;
    const int outputs = loss->rules->outputs;
    *found = (gt_linear_splits){.regressor_count = GT_MIN(GT_MAX_REGRESSORS, inputs),
                                .moments = GT_NEW(arena, gt_moments, inputs)};
    const int columns = 1 + found->regressor_count;
    for (int kind = 0; kind < GT_SPLIT_KINDS; kind++) {
        found->splits[kind].corrections = GT_NEW(arena, double, (2 * outputs * columns));
    }
    GT_TRY(gt_arena_check(arena, error));

    gt_arena scratch = {0};
    const int width = columns + outputs;
    const int size = width * columns;
    split_search search = {.loss = loss,
                           .samples = samples,
                           .count = count,
                           .inputs = inputs,
                           .outputs = outputs,
                           .found = found,
                           .columns = columns,
                           .width = width,
                           .size = size,
                           .rows = GT_NEW(&scratch, double, (count * width)),
                           .bins = GT_NEW(&scratch, double, (BINS * size)),
                           .total = GT_NEW(&scratch, double, size),
                           .side = GT_NEW(&scratch, double, size),
                           .factor = GT_NEW(&scratch, double, size),
                           .gains = GT_NEW(&scratch, double, inputs)};
    const gt_status status = gt_arena_check(&scratch, error);
    if (status == GT_OK) {
        find_splits(&search, loss);
    }
    gt_arena_free(&scratch);
    return status;
}
