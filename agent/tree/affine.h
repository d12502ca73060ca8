/* Affine maps, and their exact evaluation in double precision. */
#ifndef GT_TREE_AFFINE_H
#define GT_TREE_AFFINE_H

#include <stdbool.h>

/* The map is y = b + W x, or y = W x if it has no bias. */
typedef struct {
    int inputs, outputs;
    bool biased;
    float *weights; /* Each output has a row: its bias if there is one, then a weight per input. */
} gt_affine;

static inline int gt_affine_row_size(gt_affine map) {
    return map.inputs + (map.biased ? 1 : 0);
}

/* Returns the number of parameters. */
static inline int gt_affine_size(gt_affine map) {
    return map.outputs * gt_affine_row_size(map);
}

/* Returns sum + weights . x. It adds from left to right, as exported code does. */
static inline double gt_dot(double sum, const float *weights, const double *x, int count) {
    for (int i = 0; i < count; i++) {
        sum += weights[i] * x[i];
    }
    return sum;
}

/* Returns one output of the map. x: [inputs] */
static inline double gt_affine_at(gt_affine map, int output, const double *x) {
    const float *row = &map.weights[output * gt_affine_row_size(map)];
    if (map.biased) {
        return gt_dot(row[0], row + 1, x, map.inputs);
    }
    return gt_dot(0, row, x, map.inputs);
}

#endif
