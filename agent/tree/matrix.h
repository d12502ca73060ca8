/* Products and transposes on the rows of a tile, from which wide layers are built. */
#ifndef GT_TREE_MATRIX_H
#define GT_TREE_MATRIX_H

#include "base/tile.h"

#include <stdbool.h>

/* The product y = A x, where the elements of x and y are rows of a tile. */
typedef struct {
    int inputs;  /* the rows of x */
    int outputs; /* the rows of y */
    /* A[output][input] is matrix[output * output_step + input * input_step]. So to swap the steps
     * is to transpose A. */
    const float *matrix;
    int output_step;
    int input_step;
    const float *biases; /* If it is not NULL, y[output] gains biases[output * output_step]. */
    bool accumulates;    /* whether the product is added to y. Then it has no biases. */
    /* Only this many lanes of y are needed. The vectors past them are left as they are. */
    int used_lanes;
} gt_product;

typedef struct {
    void (*multiply)(const gt_product *product, const gt_row *x, gt_row *y);
    /* Copies each array into a lane, and leaves the lanes past them as they are.
     * arrays: [count][length], with a count of at most GT_TILE   rows: [length] */
    void (*transpose)(const float *const *arrays, int count, int length, gt_row *rows);
} gt_matrix_kernel;

#endif
