#include "train/logistic.h"

#include "base/floats.h"
#include "policy/network/dense.h"

#include <cblas.h>
#include <string.h>

enum { BLOCK = 256, HALVINGS = 20 };
/* A step that gains less than this share of the loss is the last. */
static const double SETTLED = 1e-6;

typedef struct {
    const gt_logistic_data *data;
    const int32_t *members;
    int count, width, size;
    double *slope, *curvature; /* [size], [size][size] */
    double *block;             /* [BLOCK][size] */
    double *trial;             /* [size] */
} solver;

void gt_logistic_scores(const gt_logistic_data *data, const double *weights, int row,
                        double *scores) {
    const float *x = &data->rows[(size_t)row * (size_t)(data->inputs + 1)];
    for (int k = 0; k < data->actions; k++, weights += 1 + data->inputs) {
        scores[k] = weights[0];
        for (int i = 0; i < data->inputs; i++) {
            scores[k] += weights[1 + i] * x[i];
        }
    }
}

/* The curvature of one sample is the blocks p_k x x' along the diagonal, less (p x)(p x)'. This
 * adds the first, and leaves p x in `scaled`. */
static void add_derivatives(solver *own, const float *inputs, const double *p, int action,
                            double *scaled) {
    const int width = own->width;
    double x[GT_MOST_LOGISTIC_WEIGHTS] = {1};
    for (int i = 1; i < width; i++) {
        x[i] = inputs[i - 1];
    }
    for (int k = 0, at = 0; k < own->data->actions; k++) {
        for (int i = 0; i < width; i++, at++) {
            scaled[at] = p[k] * x[i];
            own->slope[at] += scaled[at] - (k == action ? x[i] : 0);
            for (int j = 0; j <= i; j++) {
                own->curvature[at * own->size + k * width + j] += scaled[at] * x[j];
            }
        }
    }
}

/* Returns the loss with its ridge, and sets its derivatives if `derive`. */
static double evaluate(solver *own, const double *weights, bool derive) {
    const gt_logistic_data *data = own->data;
    const double ridge = data->ridge * own->count;
    double loss = 0;
    if (derive) {
        memset(own->curvature, 0, (size_t)(own->size * own->size) * sizeof(double));
    }
    for (int at = 0; at < own->size; at++) {
        loss += ridge / 2 * weights[at] * weights[at];
        if (derive) {
            own->slope[at] = ridge * weights[at];
            own->curvature[at * own->size + at] = ridge;
        }
    }
    double p[GT_MOST_LOGISTIC_WEIGHTS] = {0};
    for (int at = 0; at < own->count; at++) {
        const float *x = &data->rows[(size_t)own->members[at] * (size_t)own->width];
        gt_logistic_scores(data, weights, own->members[at], p);
        gt_softmax(p, data->actions);
        loss -= log(GT_MAX(p[(int)x[data->inputs]], DBL_MIN));
        if (derive) {
            add_derivatives(own, x, p, (int)x[data->inputs], &own->block[at % BLOCK * own->size]);
        }
        if (derive && (at % BLOCK == BLOCK - 1 || at == own->count - 1)) {
            cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, own->size, at % BLOCK + 1, -1,
                        own->block, own->size, 1, own->curvature, own->size);
        }
    }
    return loss;
}

/* Turns the slope into Newton's step, by Cholesky's factors of the lower triangle. */
static void solve(solver *own) {
    const int n = own->size;
    double *a = own->curvature;
    for (int i = 0; i < n; i++) {
        for (int j = 0; j <= i; j++) {
            const double rest = a[i * n + j] - cblas_ddot(j, &a[i * n], 1, &a[j * n], 1);
            a[i * n + j] = i == j ? sqrt(fmax(rest, own->data->ridge)) : rest / a[j * n + j];
        }
    }
    cblas_dtrsv(CblasRowMajor, CblasLower, CblasNoTrans, CblasNonUnit, n, a, n, own->slope, 1);
    cblas_dtrsv(CblasRowMajor, CblasLower, CblasTrans, CblasNonUnit, n, a, n, own->slope, 1);
}

gt_status gt_logistic_fit(const gt_logistic_data *data, const int32_t *members, int count,
                          int steps, double *weights, double *loss, gt_error *error) {
    const int size = data->actions * (1 + data->inputs);
    gt_arena arena = {0};
    solver own = {data,
                  members,
                  count,
                  1 + data->inputs,
                  size,
                  GT_NEW(&arena, double, size),
                  GT_NEW(&arena, double, size *size),
                  GT_NEW(&arena, double, BLOCK *size),
                  GT_NEW(&arena, double, size)};
    const gt_status status = gt_arena_check(&arena, error);
    gt_blas_use_one_thread();
    *loss = 0;
    for (int step = 0; status == GT_OK && count > 0 && step < steps; step++) {
        const double before = *loss = evaluate(&own, weights, true);
        solve(&own);
        for (int halving = 0; halving < HALVINGS && *loss == before; halving++) {
            for (int at = 0; at < size; at++) {
                own.trial[at] = weights[at] - ldexp(own.slope[at], -halving);
            }
            *loss = fmin(before, evaluate(&own, own.trial, false));
        }
        if (*loss < before) {
            memcpy(weights, own.trial, (size_t)size * sizeof *weights);
        }
        step = before - *loss < SETTLED * before ? steps : step;
    }
    gt_arena_free(&arena);
    return status;
}
