/* Solving the normal equations of a least-squares fit or of Newton's method. */
#ifndef GT_BASE_LINEAR_SYSTEM_H
#define GT_BASE_LINEAR_SYSTEM_H

/* Solves matrix * x = vector by Cholesky's method, and leaves x in `vector`. The matrix must be
 * symmetric and positive definite. Only its lower triangle is read, and that is overwritten. A
 * pivot below `min_pivot`, which rounding can cause, is raised to it. matrix: [size][size] vector:
 * [size] */
void gt_solve_positive_definite(double *matrix, double *vector, int size, double min_pivot);

#endif
