#include "train/logistic.h"

#include "base/floats.h"
#include "base/linear_system.h"

#include <string.h>

/* The samples that one pass over the Hessian adds. Their terms are summed in registers. */
enum { BLOCK_SAMPLES = 8 };

enum { MAX_STEP_HALVINGS = 20 };

/* A step that gains less than this share of the loss is the last. */
static const double TOLERANCE = 1e-6;

typedef struct {
    const gt_logistic_data *data;
    int width;         /* 1 + inputs */
    int size;          /* the number of weights: actions * width */
    double *gradient;  /* [size] */
    double *hessian;   /* [size][size], of which only the lower triangle is used */
    double *candidate; /* [size]: the weights that the line search tries */
} newton_solver;

/* Samples that the last block lacks are all zero. */
typedef struct {
    double x[BLOCK_SAMPLES][GT_MOST_LOGISTIC_WEIGHTS];  /* [width]: 1, then the inputs */
    double px[BLOCK_SAMPLES][GT_MOST_LOGISTIC_WEIGHTS]; /* [size]: each probability times x */
} sample_block;

static const float *row_at(const gt_logistic_data *data, int row) {
    return &data->rows[(size_t)row * (size_t)(data->inputs + 1)];
}

/* scores: [actions] */
static void compute_logits(const gt_logistic_data *data, const double *weights, int row,
                           double *scores) {
    const float *x = row_at(data, row);
    for (int k = 0; k < data->actions; k++) {
        const double *action_weights = &weights[k * (1 + data->inputs)];
        scores[k] = action_weights[0];
        for (int i = 0; i < data->inputs; i++) {
            scores[k] += action_weights[1 + i] * x[i];
        }
    }
}

/* Returns the cross-entropy of one row.   probabilities: [actions], to fill */
static double row_loss(const gt_logistic_data *data, const double *weights, int row,
                       double *probabilities) {
    const int action = (int)row_at(data, row)[data->inputs];
    compute_logits(data, weights, row, probabilities);
    gt_softmax(probabilities, data->actions);
    return -log(GT_MAX(probabilities[action], DBL_MIN));
}

static double penalty_strength(const newton_solver *solver) {
    return solver->data->ridge * solver->data->count;
}

static double penalty(const newton_solver *solver, const double *weights) {
    const double strength = penalty_strength(solver);
    double sum = 0;
    for (int i = 0; i < solver->size; i++) {
        sum += strength / 2 * weights[i] * weights[i];
    }
    return sum;
}

static double compute_loss(const newton_solver *solver, const double *weights) {
    double probabilities[GT_MOST_LOGISTIC_WEIGHTS] = {0};
    double loss = penalty(solver, weights);
    for (int i = 0; i < solver->data->count; i++) {
        loss += row_loss(solver->data, weights, i, probabilities);
    }
    return loss;
}

/* Adds a row's gradient, and sets its x and px as in sample_block. */
static void add_row_gradient(newton_solver *solver, const float *row, const double *p, double *x,
                             double *px) {
    const int width = solver->width;
    const int action = (int)row[solver->data->inputs];
    x[0] = 1; /* The bias multiplies a constant 1. */
    for (int i = 1; i < width; i++) {
        x[i] = row[i - 1];
    }
    for (int k = 0; k < solver->data->actions; k++) {
        for (int i = 0; i < width; i++) {
            const int weight = k * width + i;
            px[weight] = p[k] * x[i];
            solver->gradient[weight] += px[weight] - (k == action ? x[i] : 0);
        }
    }
}

/* Adds to the Hessian's rows for the weights of one action. For a sample, a weight's row is its px
 * times a vector: -px, plus x in that action's columns. Each sum runs in the order of the samples,
 * so vector instructions do not change it. */
static void add_block_hessian(newton_solver *solver, const sample_block *block, int action) {
    const int first = action * solver->width;
    const int end = first + solver->width;
    double vectors[BLOCK_SAMPLES][GT_MOST_LOGISTIC_WEIGHTS];
    for (int s = 0; s < BLOCK_SAMPLES; s++) {
        for (int j = 0; j < first; j++) {
            vectors[s][j] = -block->px[s][j];
        }
        for (int j = first; j < end; j++) {
            vectors[s][j] = block->x[s][j - first] - block->px[s][j];
        }
    }
    for (int i = first; i < end; i++) {
        double *restrict row = &solver->hessian[i * solver->size];
        for (int j = 0; j <= i; j++) {
            double sum = row[j];
            for (int s = 0; s < BLOCK_SAMPLES; s++) {
                sum += block->px[s][i] * vectors[s][j];
            }
            row[j] = sum;
        }
    }
}

/* Returns what compute_loss() does, and sets the gradient and the Hessian. */
static double compute_loss_and_derivatives(newton_solver *solver, const double *weights) {
    const int size = solver->size;
    const double strength = penalty_strength(solver);
    memset(solver->hessian, 0, (size_t)(size * size) * sizeof(double));
    for (int i = 0; i < size; i++) {
        solver->gradient[i] = strength * weights[i];
        solver->hessian[i * size + i] = strength;
    }

    double probabilities[GT_MOST_LOGISTIC_WEIGHTS] = {0};
    double loss = penalty(solver, weights);
    sample_block block;
    for (int first = 0; first < solver->data->count; first += BLOCK_SAMPLES) {
        const int count = GT_MIN(BLOCK_SAMPLES, solver->data->count - first);
        if (count < BLOCK_SAMPLES) {
            memset(&block, 0, sizeof block);
        }
        for (int s = 0; s < count; s++) {
            const int row = first + s;
            loss += row_loss(solver->data, weights, row, probabilities);
            add_row_gradient(solver, row_at(solver->data, row), probabilities, block.x[s],
                             block.px[s]);
        }
        for (int action = 0; action < solver->data->actions; action++) {
            add_block_hessian(solver, &block, action);
        }
    }
    return loss;
}

/* Halves the step until it lowers `loss`, takes it, and returns the new loss. If no length does,
 * the weights stay. */
static double line_search(newton_solver *solver, double *weights, double loss) {
    const double *step = solver->gradient;
    for (int halvings = 0; halvings < MAX_STEP_HALVINGS; halvings++) {
        for (int i = 0; i < solver->size; i++) {
            solver->candidate[i] = weights[i] - ldexp(step[i], -halvings);
        }
        const double candidate_loss = compute_loss(solver, solver->candidate);
        if (candidate_loss < loss) {
            memcpy(weights, solver->candidate, (size_t)solver->size * sizeof *weights);
            return candidate_loss;
        }
    }
    return loss;
}

static void minimize(newton_solver *solver, int steps, double *weights) {
    for (int step = 0; step < steps; step++) {
        const double before = compute_loss_and_derivatives(solver, weights);
        /* The gradient becomes Newton's step. */
        gt_solve_positive_definite(solver->hessian, solver->gradient, solver->size,
                                   solver->data->ridge);
        const double loss = line_search(solver, weights, before);
        if (before - loss < TOLERANCE * before) {
            break;
        }
    }
}

gt_status gt_logistic_fit(const gt_logistic_data *data, int steps, double *weights,
                          gt_error *error) {
    const int size = data->actions * (1 + data->inputs);
    gt_arena arena = {0};
    newton_solver solver = {
        .data = data,
        .width = 1 + data->inputs,
        .size = size,
        .gradient = GT_NEW(&arena, double, size),
        .hessian = GT_NEW(&arena, double, (size * size)),
        .candidate = GT_NEW(&arena, double, size),
    };
    const gt_status status = gt_arena_check(&arena, error);
    if (status == GT_OK && data->count > 0) {
        minimize(&solver, steps, weights);
    }
    gt_arena_free(&arena);
    return status;
}
