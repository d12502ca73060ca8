#include "explain/gate_set.h"

#include <math.h>

void gt_gate_set_add(gt_gate_set *set, const double *form) {
    double weight_norm = 0;
    for (int i = 1; i < set->width; i++) {
        weight_norm += fabs(form[i]);
    }
    if (weight_norm > 0) {
        double *row = &set->rows[set->count * set->width];
        for (int i = 0; i < set->width; i++) {
            row[i] = form[i] / (weight_norm + fabs(form[0]));
        }
        set->count++;
    }
}

/* A gate and its negative divide the states alike. */
static double distance_ignoring_sign(const double *first, const double *second, int width) {
    double same_sign = 0;
    double opposite_sign = 0;
    for (int i = 0; i < width; i++) {
        same_sign += fabs(first[i] - second[i]);
        opposite_sign += fabs(first[i] + second[i]);
    }
    return fmin(same_sign, opposite_sign);
}

static double mean_distance_to_nearest(const gt_gate_set *from, const gt_gate_set *to) {
    const int width = from->width;
    double total = 0;
    for (int gate = 0; gate < from->count; gate++) {
        double nearest = NAN;
        for (int other = 0; other < to->count; other++) {
            nearest = fmin(nearest, distance_ignoring_sign(&from->rows[gate * width],
                                                           &to->rows[other * width], width));
        }
        total += nearest;
    }
    return total / from->count;
}

double gt_gate_distance(const gt_gate_set *first, const gt_gate_set *second) {
    return (mean_distance_to_nearest(first, second) + mean_distance_to_nearest(second, first)) / 2;
}
