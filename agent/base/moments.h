/* A running mean and spread (Welford 1962). It starts as zeros. */
#ifndef GT_BASE_MOMENTS_H
#define GT_BASE_MOMENTS_H

#include <math.h>

typedef struct {
    double count;
    double mean;
    double squares; /* of the distances from the mean, summed */
} gt_moments;

static inline void gt_moments_add(gt_moments *moments, double value) {
    double distance = value - moments->mean;
    moments->count++;
    moments->mean += distance * (1 / moments->count);
    moments->squares += distance * (value - moments->mean);
}

static inline void gt_moments_merge(gt_moments *moments, const gt_moments *more) {
    double distance = more->mean - moments->mean;
    double share = more->count / (moments->count + more->count);
    moments->squares += more->squares + distance * distance * moments->count * share;
    moments->mean += distance * share;
    moments->count += more->count;
}

/* NaN before the first value. */
static inline double gt_moments_mean(const gt_moments *moments) {
    return moments->count > 0 ? moments->mean : NAN;
}

/* The standard deviation of the values themselves, as numpy.std() gives it. */
static inline double gt_moments_std(const gt_moments *moments) {
    return sqrt(moments->squares / moments->count);
}

/* What to divide by for a spread of 1. A constant is divided by its size, and zero by 1. */
static inline double gt_moments_scale(const gt_moments *moments) {
    double spread = gt_moments_std(moments);
    double size = fabs(moments->mean);
    return spread > 1e-30 ? spread : size > 1e-30 ? size : 1;
}

/* moments: [width]   rows: [count][width] */
static inline void gt_moments_add_rows(gt_moments *moments, const float *rows, int count,
                                       int width) {
    for (int row = 0; row < count; row++, rows += width) {
        for (int i = 0; i < width; i++) {
            gt_moments_add(&moments[i], rows[i]);
        }
    }
}

#endif
