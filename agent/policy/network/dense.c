#include "policy/network/dense.h"

#include <cblas.h>
#include <string.h>

const char *gt_blas_description(void) {
    return openblas_get_config();
}

void gt_blas_use_one_thread(void) {
    if (openblas_get_num_threads() != 1) {
        openblas_set_num_threads(1);
    }
}

gt_row *gt_dense_input(int inputs, gt_arena *arena) {
    gt_blas_use_one_thread();
    gt_row *rows = GT_NEW(arena, gt_row, 1 + inputs);
    if (!rows) {
        return NULL;
    }
    for (int lane = 0; lane < GT_TILE; lane++) {
        rows[0].at[lane] = 1;
    }
    return rows;
}

void gt_dense_forward(const gt_affine *layer, const gt_row *x, gt_row *y) {
    const int stride = 1 + layer->inputs;
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, layer->outputs, GT_TILE, stride, 1,
                layer->weights, stride, x->at, GT_TILE, 0, y->at, GT_TILE);
}

void gt_dense_backward(const gt_affine *layer, const gt_row *x, const gt_row *d_y, gt_row *d_x,
                       int d_x_count, float *sums) {
    const int stride = 1 + layer->inputs;
    /* sums += d_y * transpose(x) */
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, layer->outputs, stride, GT_TILE, 1,
                d_y->at, GT_TILE, x->at, GT_TILE, 1, sums, stride);
    /* d_x = transpose(weights without the biases) * d_y */
    cblas_sgemm(CblasRowMajor, CblasTrans, CblasNoTrans, d_x_count, GT_TILE, layer->outputs, 1,
                layer->weights + 1, stride, d_y->at, GT_TILE, 0, d_x->at, GT_TILE);
}

void gt_dense_collect(const gt_affine *layer, float *sums, float *gradient) {
    const size_t bytes = (size_t)gt_affine_size(*layer) * sizeof *sums;
    memcpy(gradient, sums, bytes);
    memset(sums, 0, bytes);
}
