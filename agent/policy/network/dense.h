/* A wide, biased layer over a tile, by OpenBLAS. */
#ifndef GT_POLICY_NETWORK_DENSE_H
#define GT_POLICY_NETWORK_DENSE_H

#include "tree/kernel.h"

/* Rows for a layer to read: ones for its bias, then `inputs` more. NULL if the arena fails. */
gt_row *gt_dense_input(int inputs, gt_arena *arena);

void gt_dense_forward(const gt_affine *layer, const gt_row *x, gt_row *y);

/* Sets d_x for the first `wanted` inputs, and adds to `sums`, which is laid out as the weights. */
void gt_dense_backward(const gt_affine *layer, const gt_row *x, const gt_row *d_y, gt_row *d_x,
                       int wanted, float *sums);

/* Moves `sums` to `gradient`, and clears them. */
void gt_dense_collect(const gt_affine *layer, float *sums, float *gradient);

/* The version and build of OpenBLAS, and the kernels that it chose. */
const char *gt_blas_description(void);

/* More threads are no faster at these sizes, and change the order of the sums. */
void gt_blas_use_one_thread(void);

#endif
