/* A running mean and standard deviation (Welford 1962). Initialise it with {0}. */
#ifndef GT_BASE_MOMENTS_H
#define GT_BASE_MOMENTS_H

#include <math.h>
#include <stddef.h>

typedef struct {
    double count;
    double mean;
    double squares; /* This is the sum of squared deviations from the mean. */
} gt_moments;

static inline void gt_moments_add(gt_moments *moments, double value) {
    double delta = value - moments->mean;
    moments->count++;
    moments->mean += delta * (1 / moments->count);
    moments->squares += delta * (value - moments->mean);
}

static inline void gt_moments_merge(gt_moments *moments, const gt_moments *more) {
    double delta = more->mean - moments->mean;
    double share = more->count / (moments->count + more->count);
    moments->squares += more->squares + delta * delta * moments->count * share;
    moments->mean += delta * share;
    moments->count += more->count;
}

/* Returns NaN before the first value. */
static inline double gt_moments_mean(const gt_moments *moments) {
    return moments->count > 0 ? moments->mean : NAN;
}

/* Returns the population standard deviation, as numpy.std() does. */
static inline double gt_moments_std(const gt_moments *moments) {
    return sqrt(moments->squares / moments->count);
}

/* Returns the divisor that standardises the values. That is their standard deviation, or the
 * magnitude of a constant, or 1 if they are all zero. */
static inline double gt_moments_scale(const gt_moments *moments) {
    const double negligible = 1e-30;
    const double std = gt_moments_std(moments);
    if (std > negligible) {
        return std;
    }
    const double magnitude = fabs(moments->mean);
    return magnitude > negligible ? magnitude : 1;
}

/* Returns what to subtract before dividing by the scale, where rules will be printed. Centring
 * gives every sum a constant to print, so values that lie about 0 are left as they are. */
static inline double gt_moments_centre(const gt_moments *moments) {
    const double far_from_zero = 2 * gt_moments_std(moments);
    return fabs(moments->mean) > far_from_zero ? moments->mean : 0;
}

/* Adds each column of `rows` to its own moments. moments: [width], rows: [count][width] */
static inline void gt_moments_add_rows(gt_moments *moments, const float *rows, int count,
                                       int width) {
    for (int i = 0; i < width && count > 0; i++) {
        /* Measured from the first value, the sums keep their digits, and a constant's are 0. */
        const double first = rows[i];
        double sum = 0;
        double squares = 0;
        for (ptrdiff_t row = 1; row < count; row++) {
            const double offset = rows[row * width + i] - first;
            sum += offset;
            squares += offset * offset;
        }
        const gt_moments column = {
            .count = count,
            .mean = first + sum / count,
            .squares = squares - sum * sum / count,
        };
        gt_moments_merge(&moments[i], &column);
    }
}

static inline double gt_moments_mean_square(const gt_moments *moments) {
    return moments->mean * moments->mean + moments->squares / fmax(1, moments->count);
}

#endif
