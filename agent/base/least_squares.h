/* Solving the normal equations of a least-squares fit without forming their matrix, by conjugate
 * gradients. The time grows with the number of unknowns, and not with its square. */
#ifndef GT_BASE_LEAST_SQUARES_H
#define GT_BASE_LEAST_SQUARES_H

#include "base/arena.h"

/* The part of a row from its first entry that is not 0 to its last. */
typedef struct {
    int first, count;
} gt_row_span;

/* The rows of a matrix J. */
typedef struct {
    int size; /* the number of unknowns */
    gt_row_span *spans;
    float *entries; /* those of the spans, one after another */
    int row_count, row_capacity;
    int entry_count, entry_capacity;
    double *diagonal; /* [size]: of J'J */
    double *scratch;  /* [3][size] */
} gt_least_squares;

gt_status gt_least_squares_open(gt_least_squares *system, int size, int row_capacity,
                                int entry_capacity, gt_arena *arena, gt_error *error);

void gt_least_squares_clear(gt_least_squares *system);

/* Adds a row that is 0 but for `factor` times those values, or returns false if there is no room.
 * columns: [count], rising   values: [count] */
bool gt_least_squares_add_row(gt_least_squares *system, const int *columns, const double *values,
                              int count, double factor);

/* Solves (J'J + damping * its diagonal) * x = vector approximately, and leaves x in `vector`. An
 * unknown that no row has is 0. vector: [size] */
void gt_least_squares_solve(gt_least_squares *system, double damping, double *vector);

#endif
