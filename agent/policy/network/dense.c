#include "policy/network/dense.h"

gt_dense_gradient gt_dense_allocate(const gt_affine *layer, gt_arena *arena) {
    const int groups = (layer->inputs + GT_TILE - 1) / GT_TILE;
    return (gt_dense_gradient){
        .weights = GT_NEW(arena, gt_row, (groups * layer->outputs)),
        .biases = GT_NEW(arena, float, layer->outputs),
        .transposed = GT_NEW(arena, gt_row, GT_TILE),
    };
}

/* y = weights * x + biases */
void gt_dense_forward(const gt_kernel *kernel, const gt_affine *layer, const gt_row *x, gt_row *y,
                      int used_lanes) {
    const gt_product product = {
        .inputs = layer->inputs,
        .outputs = layer->outputs,
        .matrix = &layer->weights[1],
        .output_step = gt_affine_row_size(*layer),
        .input_step = 1,
        .biases = layer->weights,
        .used_lanes = used_lanes,
    };
    kernel->matrix->multiply(&product, x, y);
}

/* d_x = transpose(weights) * d_y */
void gt_dense_backward_inputs(const gt_kernel *kernel, const gt_affine *layer, const gt_row *d_y,
                              gt_row *d_x, int d_x_count) {
    const gt_product product = {
        .inputs = layer->outputs,
        .outputs = d_x_count,
        .matrix = &layer->weights[1],
        .output_step = 1,
        .input_step = gt_affine_row_size(*layer),
        .used_lanes = GT_TILE,
    };
    kernel->matrix->multiply(&product, d_y, d_x);
}

/* sums += d_y * transpose(x) */
void gt_dense_backward_weights(const gt_kernel *kernel, const gt_affine *layer, const gt_row *x,
                               const gt_row *d_y, const gt_dense_gradient *sums) {
    for (int first = 0; first < layer->inputs; first += GT_TILE) {
        const int count = GT_MIN(GT_TILE, layer->inputs - first);
        const float *inputs[GT_TILE];
        for (int i = 0; i < count; i++) {
            inputs[i] = x[first + i].at;
        }
        kernel->matrix->transpose(inputs, count, GT_TILE, sums->transposed);
        const gt_product product = {
            .inputs = GT_TILE,
            .outputs = layer->outputs,
            .matrix = (const float *)d_y,
            .output_step = GT_TILE,
            .input_step = 1,
            .accumulates = true,
            .used_lanes = count,
        };
        kernel->matrix->multiply(&product, sums->transposed,
                                 &sums->weights[first / GT_TILE * layer->outputs]);
    }
    for (int output = 0; output < layer->outputs; output++) {
        sums->biases[output] += kernel->sum(&d_y[output]);
    }
}

void gt_dense_collect(const gt_affine *layer, const gt_dense_gradient *sums, float *gradient) {
    for (int output = 0; output < layer->outputs; output++) {
        float *row = &gradient[output * gt_affine_row_size(*layer)];
        row[0] = sums->biases[output];
        sums->biases[output] = 0;
        for (int first = 0; first < layer->inputs; first += GT_TILE) {
            float *group = sums->weights[first / GT_TILE * layer->outputs + output].at;
            const int count = GT_MIN(GT_TILE, layer->inputs - first);
            for (int i = 0; i < count; i++) {
                row[1 + first + i] = group[i];
                group[i] = 0;
            }
        }
    }
}
