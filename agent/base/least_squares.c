#include "base/least_squares.h"

#include <string.h>

enum { MAX_ITERATIONS = 40 };
/* It stops once the squared residual has fallen to this share. */
static const double TOLERANCE = 1e-5;

gt_status gt_least_squares_open(gt_least_squares *system, int size, int row_capacity,
                                int entry_capacity, gt_arena *arena, gt_error *error) {
    *system = (gt_least_squares){.size = size,
                                 .spans = GT_NEW(arena, gt_row_span, row_capacity),
                                 .entries = GT_NEW(arena, float, entry_capacity),
                                 .row_capacity = row_capacity,
                                 .entry_capacity = entry_capacity,
                                 .diagonal = GT_NEW(arena, double, size),
                                 .scratch = GT_NEW(arena, double, (3 * size))};
    return gt_arena_check(arena, error);
}

void gt_least_squares_clear(gt_least_squares *system) {
    system->row_count = 0;
    system->entry_count = 0;
    memset(system->diagonal, 0, (size_t)system->size * sizeof *system->diagonal);
}

bool gt_least_squares_add_row(gt_least_squares *system, const int *columns, const double *values,
                              int count, double factor) {
    if (count == 0) {
        return true;
    }
    const gt_row_span span = {.first = columns[0], .count = columns[count - 1] + 1 - columns[0]};
    if (system->row_count == system->row_capacity ||
        span.count > system->entry_capacity - system->entry_count) {
        return false;
    }
    float *row = &system->entries[system->entry_count];
    memset(row, 0, (size_t)span.count * sizeof *row);
    for (int i = 0; i < count; i++) {
        const double entry = factor * values[i];
        row[columns[i] - span.first] = (float)entry;
        system->diagonal[columns[i]] += entry * entry;
    }
    system->spans[system->row_count++] = span;
    system->entry_count += span.count;
    return true;
}

/* Several partial sums let the compiler use vectors, in a fixed order. */
static double dot_with_row(const float *row, const double *vector, int count) {
    enum { PARTS = 4 };
    double parts[PARTS] = {0};
    int i = 0;
    for (; i + PARTS <= count; i += PARTS) {
        for (int part = 0; part < PARTS; part++) {
            parts[part] += row[i + part] * vector[i + part];
        }
    }
    for (; i < count; i++) {
        parts[0] += row[i] * vector[i];
    }
    return (parts[0] + parts[1]) + (parts[2] + parts[3]);
}

/* Multiplies `vector` by the damped matrix, and returns the inner product of the two. */
static double multiply(const gt_least_squares *system, double damping, const double *vector,
                       double *product) {
    for (int i = 0; i < system->size; i++) {
        product[i] = damping * system->diagonal[i] * vector[i];
    }
    const float *row = system->entries;
    for (int index = 0; index < system->row_count; index++) {
        const gt_row_span span = system->spans[index];
        const double value = dot_with_row(row, &vector[span.first], span.count);
        for (int i = 0; i < span.count; i++) {
            product[span.first + i] += value * row[i];
        }
        row += span.count;
    }
    double inner = 0;
    for (int i = 0; i < system->size; i++) {
        inner += vector[i] * product[i];
    }
    return inner;
}

/* Jacobi's preconditioner makes the method blind to the unknowns' units. */
static double preconditioned(const gt_least_squares *system, const double *residual, int index) {
    return system->diagonal[index] > 0 ? residual[index] / system->diagonal[index] : 0;
}

static double squared_norm(const gt_least_squares *system, const double *residual) {
    double sum = 0;
    for (int i = 0; i < system->size; i++) {
        sum += residual[i] * preconditioned(system, residual, i);
    }
    return sum;
}

void gt_least_squares_solve(gt_least_squares *system, double damping, double *vector) {
    const int size = system->size;
    double *residual = system->scratch;
    double *direction = &residual[size];
    double *product = &direction[size];
    for (int i = 0; i < size; i++) {
        residual[i] = vector[i];
        direction[i] = preconditioned(system, residual, i);
        vector[i] = 0;
    }
    double norm = squared_norm(system, residual);
    const double small_norm = TOLERANCE * norm;
    for (int iteration = 0; iteration < MAX_ITERATIONS && norm > small_norm; iteration++) {
        const double step = norm / multiply(system, damping, direction, product);
        for (int i = 0; i < size; i++) {
            vector[i] += step * direction[i];
            residual[i] -= step * product[i];
        }
        const double former_norm = norm;
        norm = squared_norm(system, residual);
        for (int i = 0; i < size; i++) {
            direction[i] = preconditioned(system, residual, i) + norm / former_norm * direction[i];
        }
    }
}
