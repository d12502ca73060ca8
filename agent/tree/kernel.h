/* The arithmetic of learning, on one tile of samples at a time. A row holds one quantity for every
 * sample of the tile, so the batch lies in the SIMD lanes and a tile's work stays in the cache. */
#ifndef GT_TREE_KERNEL_H
#define GT_TREE_KERNEL_H

#include "base/tile.h"
#include "config/settings.h"
#include "tree/affine.h"
#include "tree/topology.h"

/* One parameter's gradient, still spread over the lanes. Adding lanes up is slow, so it is done
 * once a batch. */
typedef struct {
    _Alignas(64) float at[16];
} gt_partial;

/* What a pass through a tree keeps for its way back. */
typedef struct {
    gt_row *reach; /* [nodes]: probability of each node; the caller fills the root's */
    gt_row *miss;  /* [gates]: probability of each gate's second child, given the gate */
} gt_route;

/* Below this a probability counts as this, in logarithms and their gradients. */
#define GT_LEAST_PROBABILITY 1e-18F

/* A name that starts with d_ is the loss's derivative. Backward functions add to `partial` and to
 * `d_x`, which may be NULL. */
typedef struct {
    const char *name;

    /* Splits each gate's probability between its children. x: [inputs] */
    void (*route_forward)(const gt_tree *tree, const gt_row *x, gt_route route);
    /* d_reach: [nodes]; the caller fills the leaves', and the gates' are set.
     * pull: [nodes], a constant added to each node's d_reach, or NULL. partial: as tree->gates */
    void (*route_backward)(const gt_tree *tree, const gt_row *x, gt_route route, const float *pull,
                           gt_row *d_reach, gt_row *d_x, gt_partial *partial);

    void (*affine_forward)(const gt_affine *map, const gt_row *x, gt_row *y);
    void (*affine_backward)(const gt_affine *map, const gt_row *x, const gt_row *d_y, gt_row *d_x,
                            gt_partial *partial);

    /* These work in place. The backward twins take the forward result as `y`. */
    void (*activate_forward)(gt_activation activation, gt_row *y, int rows);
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
    /* Of probabilities. */
    void (*log)(const gt_row *x, gt_row *y, int rows);
    /* y = x, or 0 for NULL. After memcpy's narrower stores, the next load would stall. */
    void (*copy)(const gt_row *x, gt_row *y, int rows);
    /* y += x */
    void (*add)(const gt_row *x, gt_row *y, int rows);
    /* y += a * b */
    void (*add_product)(const gt_row *a, const gt_row *b, gt_row *y, int rows);
    /* y = x where `keep` is not 0, and else 0. keep: [1] */
    void (*keep)(const gt_row *keep, const gt_row *x, gt_row *y, int rows);
    float (*sum)(const gt_row *x);
    /* Writes each partial's total to `gradient`, and clears it. */
    void (*collect)(gt_partial *partial, float *gradient, int count);
} gt_kernel;

/* Kernel number `index` among those that this CPU can run, slowest first, or NULL past the last. */
const gt_kernel *gt_kernel_at(int index);

/* The fastest kernel, or the one that GLASSTREE_KERNEL names. */
gt_status gt_kernel_choose(const gt_kernel **kernel, gt_error *error);

#endif
