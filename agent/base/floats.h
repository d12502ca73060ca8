/* Small helpers on floating-point numbers. */
#ifndef GT_BASE_FLOATS_H
#define GT_BASE_FLOATS_H

#include <float.h>
#include <math.h>

#ifdef __SSE2__
#include <xmmintrin.h>
#endif

void gt_sort(double *values, int count);

/* Rounded to that many significant digits. */
double gt_to_digits(double value, int digits);

/* The index of the first NaN or infinity, or -1. */
static inline int gt_first_not_finite(const float *values, int count) {
    int bad = 0; /* counted first, since a loop without an exit is vectorised */
    for (int i = 0; i < count; i++) {
        bad += !(fabsf(values[i]) <= FLT_MAX);
    }
    for (int i = 0; bad > 0 && i < count; i++) {
        if (!isfinite(values[i])) {
            return i;
        }
    }
    return -1;
}

/* The index of the first of the greatest values. */
static inline int gt_argmax(const double *values, int count) {
    int best = 0;
    for (int i = 1; i < count; i++) {
        best = values[i] > values[best] ? i : best;
    }
    return best;
}

static inline double gt_clamp(double value, double low, double high) {
    return value < low ? low : value > high ? high : value;
}

/* Turns logits into probabilities, in place. */
static inline void gt_softmax(double *values, int count) {
    double greatest = values[gt_argmax(values, count)];
    double sum = 0;
    for (int i = 0; i < count; i++) {
        values[i] = exp(values[i] - greatest);
        sum += values[i];
    }
    for (int i = 0; i < count; i++) {
        values[i] /= sum;
    }
}

/* Products of small probabilities fall below FLT_MIN, where x86 arithmetic is many times slower.
 * This makes such results zero on the calling thread, until gt_denormals_restore(). */
static inline unsigned gt_denormals_flush(void) {
#ifdef __SSE2__
    unsigned before = _mm_getcsr();
    _mm_setcsr(before | _MM_FLUSH_ZERO_ON);
    return before;
#else
    return 0;
#endif
}

static inline void gt_denormals_restore(unsigned before) {
#ifdef __SSE2__
    _mm_setcsr(before);
#else
    (void)before;
#endif
}

#endif
