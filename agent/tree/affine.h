/* Linear maps, and one of their outputs in double precision. */
#ifndef GT_TREE_AFFINE_H
#define GT_TREE_AFFINE_H

#include <stdbool.h>

/* y = b + W x */
typedef struct {
    int inputs, outputs;
    bool biased;
    float *weights; /* [outputs][biased + inputs] */
} gt_affine;

static inline int gt_affine_size(gt_affine map) {
    return map.outputs * (map.biased + map.inputs);
}

/* sum + weights . x, added from left to right. */
static inline double gt_dot(double sum, const float *weights, const double *x, int count) {
    for (int i = 0; i < count; i++) {
        sum += weights[i] * x[i];
    }
    return sum;
}

static inline double gt_affine_at(gt_affine map, int output, const double *x) {
    const float *row = &map.weights[output * (map.biased + map.inputs)];
    return gt_dot(map.biased ? row[0] : 0, row + map.biased, x, map.inputs);
}

#endif
