/* Small helpers on floating-point numbers. */
#ifndef GT_BASE_FLOATS_H
#define GT_BASE_FLOATS_H

#include <float.h>
#include <math.h>

#ifdef __SSE2__
#include <xmmintrin.h>
#endif

/* Sorts in ascending order. */
void gt_sort(double *values, int count);

/* Rounds to that many significant decimal digits. */
double gt_round_to_digits(double value, int digits);

/* Returns the index of the first NaN or infinity, or -1. */
static inline int gt_first_not_finite(const float *values, int count) {
    /* There is almost never one, and a count without a branch or an exit is vectorised. */
    int not_finite = 0;
    for (int i = 0; i < count; i++) {
        not_finite += !(fabsf(values[i]) <= FLT_MAX);
    }
    if (not_finite == 0) {
        return -1;
    }
    for (int i = 0; i < count; i++) {
        if (!isfinite(values[i])) {
            return i;
        }
    }
    return -1;
}

/* Returns the index of the largest value. The first one wins a tie. */
static inline int gt_argmax(const double *values, int count) {
    int best = 0;
    for (int i = 1; i < count; i++) {
        if (values[i] > values[best]) {
            best = i;
        }
    }
    return best;
}

/* A NaN stays a NaN. */
static inline double gt_clamp(double value, double low, double high) {
    if (value < low) {
        return low;
    }
    return value > high ? high : value;
}

/* Turns logits into probabilities, in place. */
static inline void gt_softmax(double *values, int count) {
    double max = values[gt_argmax(values, count)];
    double sum = 0;
    for (int i = 0; i < count; i++) {
        values[i] = exp(values[i] - max);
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
    unsigned previous = _mm_getcsr();
    _mm_setcsr(previous | _MM_FLUSH_ZERO_ON);
    return previous;
#else
    return 0;
#endif
}

static inline void gt_denormals_restore(unsigned previous) {
#ifdef __SSE2__
    _mm_setcsr(previous);
#else
    (void)previous;
#endif
}

#endif
