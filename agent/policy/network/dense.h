/* A wide, fully connected layer with biases, over a tile. Each pass is a product of matrices. */
#ifndef GT_POLICY_NETWORK_DENSE_H
#define GT_POLICY_NETWORK_DENSE_H

#include "tree/kernel.h"

/* A layer's gradient so far. Its inputs lie in the lanes here, in groups of GT_TILE. */
typedef struct {
    gt_row *weights;    /* [groups][outputs] */
    float *biases;      /* [outputs] */
    gt_row *transposed; /* [GT_TILE]: one group of inputs, with a row for each sample */
} gt_dense_gradient;

gt_dense_gradient gt_dense_allocate(const gt_affine *layer, gt_arena *arena);

/* Sets at least the first `used_lanes` lanes of y. x: [inputs]   y: [outputs] */
void gt_dense_forward(const gt_kernel *kernel, const gt_affine *layer, const gt_row *x, gt_row *y,
                      int used_lanes);

/* Sets d_x for the first `d_x_count` inputs. */
void gt_dense_backward_inputs(const gt_kernel *kernel, const gt_affine *layer, const gt_row *d_y,
                              gt_row *d_x, int d_x_count);

/* Adds the gradient of the weights and the biases to `sums`. */
void gt_dense_backward_weights(const gt_kernel *kernel, const gt_affine *layer, const gt_row *x,
                               const gt_row *d_y, const gt_dense_gradient *sums);

/* Moves `sums` to `gradient`, which has the layout of the layer's weights, and clears them. */
void gt_dense_collect(const gt_affine *layer, const gt_dense_gradient *sums, float *gradient);

#endif
