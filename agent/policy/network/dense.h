/* A wide, fully connected layer over a tile, computed by OpenBLAS. The layer has biases, and its
 * input x starts with a row of ones for them. */
#ifndef GT_POLICY_NETWORK_DENSE_H
#define GT_POLICY_NETWORK_DENSE_H

#include "tree/kernel.h"

/* Allocates such an x: the ones, then `inputs` rows more. Returns NULL if the arena fails. */
gt_row *gt_dense_input(int inputs, gt_arena *arena);

/* x: [1 + inputs]   y: [outputs] */
void gt_dense_forward(const gt_affine *layer, const gt_row *x, gt_row *y);

/* Sets d_x for the first `d_x_count` inputs, and adds the weights' gradient to `sums`. */
void gt_dense_backward(const gt_affine *layer, const gt_row *x, const gt_row *d_y, gt_row *d_x,
                       int d_x_count, float *sums);

/* Moves `sums` to `gradient`, and clears them. */
void gt_dense_collect(const gt_affine *layer, float *sums, float *gradient);

/* The version and build of OpenBLAS, and the kernels that it chose. */
const char *gt_blas_description(void);

/* Limits OpenBLAS to one thread. More are no faster at these sizes, and change the order of the
 * sums. */
void gt_blas_use_one_thread(void);

#endif
