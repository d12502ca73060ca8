#include "train/logistic.h"

#include "base/floats.h"
#include "base/linear_system.h"
#include "policy/network/dense.h"

#include <cblas.h>
#include <string.h>

/* The samples whose outer products go to BLAS in one call. */
enum { BLOCK_SAMPLES = 256 };

enum { MAX_STEP_HALVINGS = 20 };

/* A step that gains less than this share of the loss is the last. */
static const double TOLERANCE = 1e-6;

typedef struct {
    const gt_logistic_data *data;
    int width;         /* 1 + inputs */
    int size;          /* the number of weights: actions * width */
    double *gradient;  /* [size] */
    double *hessian;   /* [size][size], of which only the lower triangle is used */
    double *block;     /* [BLOCK_SAMPLES][size]: each sample's probabilities times its inputs */
    double *candidate; /* [size]: the weights that the line search tries */
} newton_solver;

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

/* With probabilities p and inputs x, one sample's Hessian is the blocks p_k x x' along the
 * diagonal, less (p x)(p x)'. This adds the gradient and those blocks, and leaves p x in `px` for
 * the caller to subtract.   px: [size] */
static void add_row_derivatives(newton_solver *solver, const float *row, const double *p,
                                double *px) {
    const int width = solver->width;
    const int action = (int)row[solver->data->inputs];
    double x[GT_MOST_LOGISTIC_WEIGHTS] = {1}; /* The bias multiplies a constant 1. */
    for (int i = 1; i < width; i++) {
        x[i] = row[i - 1];
    }
    for (int k = 0; k < solver->data->actions; k++) {
        for (int i = 0; i < width; i++) {
            const int weight = k * width + i;
            px[weight] = p[k] * x[i];
            solver->gradient[weight] += px[weight] - (k == action ? x[i] : 0);
            for (int j = 0; j <= i; j++) {
                solver->hessian[weight * solver->size + k * width + j] += px[weight] * x[j];
            }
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
    for (int first = 0; first < solver->data->count; first += BLOCK_SAMPLES) {
        const int count = GT_MIN(BLOCK_SAMPLES, solver->data->count - first);
        for (int i = 0; i < count; i++) {
            const int row = first + i;
            loss += row_loss(solver->data, weights, row, probabilities);
            add_row_derivatives(solver, row_at(solver->data, row), probabilities,
                                &solver->block[i * size]);
        }
        /* hessian -= block' block */
        cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, size, count, -1, solver->block, size, 1,
                    solver->hessian, size);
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
        .block = GT_NEW(&arena, double, (BLOCK_SAMPLES * size)),
        .candidate = GT_NEW(&arena, double, size),
    };
    const gt_status status = gt_arena_check(&arena, error);
    gt_blas_use_one_thread();
    if (status == GT_OK && data->count > 0) {
        minimize(&solver, steps, weights);
    }
    gt_arena_free(&arena);
    return status;
}
