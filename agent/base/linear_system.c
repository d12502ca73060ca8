#include "base/linear_system.h"

#include <math.h>

static double dot(const double *first, const double *second, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++) {
        sum += first[i] * second[i];
    }
    return sum;
}

void gt_solve_positive_definite(double *matrix, double *vector, int size, double min_pivot) {
    for (int i = 0; i < size; i++) {
        double *row = &matrix[i * size];
        for (int j = 0; j < i; j++) {
            row[j] = (row[j] - dot(row, &matrix[j * size], j)) / matrix[j * size + j];
        }
        row[i] = sqrt(fmax(row[i] - dot(row, row, i), min_pivot));
        vector[i] = (vector[i] - dot(row, vector, i)) / row[i];
    }
    for (int i = size - 1; i >= 0; i--) {
        vector[i] /= matrix[i * size + i];
        for (int j = 0; j < i; j++) {
            vector[j] -= matrix[i * size + j] * vector[i];
        }
    }
}
