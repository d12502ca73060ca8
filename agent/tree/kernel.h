/* The forward and backward passes of training, on one tile of samples at a time. A row holds one
 * quantity for every sample of the tile, so the batch lies in the SIMD lanes and the work on a tile
 * stays in the cache. Shapes count rows: x: [inputs] is one row per input. */
#ifndef GT_TREE_KERNEL_H
#define GT_TREE_KERNEL_H

#include "base/tile.h"
#include "config/settings.h"
#include "tree/affine.h"
#include "tree/matrix.h"
#include "tree/topology.h"

/* The gradient of one parameter, as a partial sum in each lane of the widest vector. Adding the
 * lanes up is slow, so collect() does it once per batch. */
typedef struct {
    _Alignas(64) float at[16];
} gt_partial;

/* What the forward pass through a tree saves for the backward pass. */
typedef struct {
    gt_row
        *reach;   /* [nodes]: the probability of reaching each node. The caller fills the root's. */
    gt_row *miss; /* [gates]: the probability that a gate, once reached, takes its second child. */
} gt_route;

/* Logarithms and their gradients clip probabilities to at least this. */
#define GT_MIN_PROBABILITY 1e-18F

/* d_y is the derivative of the loss with respect to y, and so for every name that starts with d_.
 * Backward functions add to `partial`, and to `d_x` unless it is NULL. */
typedef struct {
    const char *name;
    const gt_matrix_kernel *matrix;

    /* Splits each gate's probability between its children. x: [inputs] */
    void (*route_forward)(const gt_tree *tree, const gt_row *x, gt_route route);
    /* d_reach: [nodes]. The caller fills the rows of the leaves, and this sets those of the gates.
     * pull: [nodes], or NULL. It is the split penalty's gradient, and is added to d_reach.
     * partial has the layout of tree->gates. */
    void (*route_backward)(const gt_tree *tree, const gt_row *x, gt_route route, const float *pull,
                           gt_row *d_reach, gt_row *d_x, gt_partial *partial);

    void (*affine_forward)(const gt_affine *map, const gt_row *x, gt_row *y);
    void (*affine_backward)(const gt_affine *map, const gt_row *x, const gt_row *d_y, gt_row *d_x,
                            gt_partial *partial);

    /* These work in place. The backward functions take the forward result as `y`.
     * `used_lanes` is as in gt_product. */
    void (*activate_forward)(gt_activation activation, gt_row *y, int rows, int used_lanes);
    void (*activate_backward)(gt_activation activation, const gt_row *y, gt_row *d_y, int rows);
    void (*softmax_forward)(gt_row *y, int rows);
    void (*softmax_backward)(const gt_row *y, gt_row *d_y, int rows);

    /* Returns -share * sum(target * log(p + probability_floor)), and sets d_p. */
    float (*cross_entropy)(const gt_row *p, const gt_row *target, int rows, float share,
                           float probability_floor, gt_row *d_p);

    /* Returns sum(weight * (y - target)^2), and sets d_y. weight: [1] */
    float (*squared_error)(const gt_row *y, const gt_row *target, const gt_row *weight, int rows,
                           gt_row *d_y);
    /* Returns sum(weight * p * log(p / q)), adds to d_p, and sets d_q. weight: [1] */
    float (*divergence)(const gt_row *p, const gt_row *q, const gt_row *weight, int rows,
                        gt_row *d_p, gt_row *d_q);

    void (*exp)(const gt_row *x, gt_row *y, int rows);
    /* x holds probabilities, which are clipped to at least GT_MIN_PROBABILITY. */
    void (*log)(const gt_row *x, gt_row *y, int rows);
    /* Sets y = x, or y = 0 if x is NULL. Unlike memcpy(), it stores whole vectors, so the next load
     * does not stall. */
    void (*copy)(const gt_row *x, gt_row *y, int rows);
    /* y += x */
    void (*add)(const gt_row *x, gt_row *y, int rows);
    /* y += a * b */
    void (*add_product)(const gt_row *a, const gt_row *b, gt_row *y, int rows);
    /* Sets y = x in the lanes where `keep` is not 0, and y = 0 in the others. keep: [1] */
    void (*keep)(const gt_row *keep, const gt_row *x, gt_row *y, int rows);
    float (*sum)(const gt_row *x);
    /* Writes the total of each partial sum to `gradient`, and clears the partial sums. */
    void (*collect)(gt_partial *partial, float *gradient, int count);
} gt_kernel;

/* Lists the kernels that this CPU can run, slowest first. Returns NULL past the last one. */
const gt_kernel *gt_kernel_at(int index);

/* Chooses the fastest kernel, or the one that the variable GLASSTREE_KERNEL names. */
gt_status gt_kernel_choose(const gt_kernel **kernel, gt_error *error);

#endif
