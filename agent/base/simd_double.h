/* The widest vector of doubles of the instruction set being compiled for, and arithmetic on it.
 * Where multiplications and additions are not fused, every width gives the same bits. */
#ifndef GT_BASE_SIMD_DOUBLE_H
#define GT_BASE_SIMD_DOUBLE_H

#include <math.h>
#include <stdint.h>

#ifdef __SSE2__
#include <immintrin.h>
#endif

#if defined(__AVX512F__)
#define DOUBLE_LANES 8
#define X86_DOUBLE(operation) _mm512_##operation##_pd
#elif defined(__AVX2__)
#define DOUBLE_LANES 4
#define X86_DOUBLE(operation) _mm256_##operation##_pd
#elif defined(__SSE2__)
#define DOUBLE_LANES 2
#define X86_DOUBLE(operation) _mm_##operation##_pd
#else
#define DOUBLE_LANES 2
#endif

/* A vector holds one double in each of its lanes. `double_bits` is the same vector as integers, and
 * a mask is one whose lanes are all ones or all zeros, as a comparison gives. */
typedef double doubles __attribute__((vector_size(8 * DOUBLE_LANES), may_alias));
typedef uint64_t double_bits __attribute__((vector_size(8 * DOUBLE_LANES), may_alias));
/* As many floats, at any address that a float may have. */
typedef float narrow_floats __attribute__((vector_size(4 * DOUBLE_LANES), may_alias, aligned(4)));

/* Broadcasts `value` to every lane. Subtracting zero, unlike adding it, keeps the sign of -0. */
static inline doubles doubles_all(double value) {
    return value - (doubles){0};
}

/* The address must be a multiple of the vector's size. */
static inline doubles doubles_load(const double *values) {
    return *(const doubles *)values;
}

static inline void doubles_store(double *values, doubles x) {
    *(doubles *)values = x;
}

static inline narrow_floats doubles_to_floats(doubles x) {
    return __builtin_convertvector(x, narrow_floats);
}

static inline doubles doubles_from_floats(narrow_floats x) {
    /* GCC would convert each half by itself. */
#if DOUBLE_LANES == 8
    return _mm512_cvtps_pd(x);
#elif DOUBLE_LANES == 4
    return _mm256_cvtps_pd(x);
#else
    return __builtin_convertvector(x, doubles);
#endif
}

/* Rounding a sum or a product of two floats in this way gives the result of float arithmetic. */
static inline doubles doubles_round_to_float(doubles x) {
    return doubles_from_floats(doubles_to_floats(x));
}

/* Returns mask ? a : b in each lane. */
static inline doubles doubles_select(double_bits mask, doubles a, doubles b) {
#if DOUBLE_LANES == 4
    return _mm256_blendv_pd(b, a, (doubles)mask);
#else
    return (doubles)(((double_bits)a & mask) | ((double_bits)b & ~mask));
#endif
}

/* Returns an integer whose bit i is set if lane i of the mask is. */
static inline unsigned doubles_mask_to_set(double_bits mask) {
#if DOUBLE_LANES == 8
    return _mm512_movepi64_mask((__m512i)mask);
#elif defined(X86_DOUBLE)
    return (unsigned)X86_DOUBLE(movemask)((doubles)mask);
#else
    return (unsigned)((mask[0] & 1) | (mask[1] & 2));
#endif
}

/* The reverse, for the bits from `first` on. */
static inline double_bits doubles_set_to_mask(unsigned set, int first) {
    double_bits lane_bit = {0};
    for (int lane = 0; lane < DOUBLE_LANES; lane++) {
        lane_bit[lane] = 1U << (first + lane);
    }
    return (double_bits)((lane_bit & set) == lane_bit);
}

static inline doubles doubles_abs(doubles x) {
    return (doubles)((double_bits)x & (UINT64_MAX >> 1));
}

/* As gt_clamp(), so a NaN stays a NaN. `low` must not be above `high`. */
static inline doubles doubles_clamp(doubles x, double low, double high) {
#ifdef X86_DOUBLE
    return X86_DOUBLE(min)(doubles_all(high), X86_DOUBLE(max)(doubles_all(low), x));
#else
    const doubles capped = doubles_select((double_bits)(x > high), doubles_all(high), x);
    return doubles_select((double_bits)(x < low), doubles_all(low), capped);
#endif
}

/* Adding this to a number below 2^51 rounds it to a whole one, which stands in the low bits. */
static const double DOUBLES_ROUNDER = 0x1.8p52;

/* The same angle between -pi and pi. */
static inline doubles doubles_wrap_angle(doubles angle) {
    const doubles turns = (angle * (0.5 * M_1_PI) + DOUBLES_ROUNDER) - DOUBLES_ROUNDER;
    return angle - 2 * M_PI * turns;
}

typedef struct {
    doubles sine, cosine;
} doubles_sine_cosine;

/* For angles within pi / 4 of zero. The coefficients are the minimax ones of fdlibm. Pairs of terms
 * are added first, which makes the chain of dependent operations shorter than Horner's. */
static inline doubles_sine_cosine doubles_sincos_near_zero(doubles x) {
    const doubles x2 = x * x;
    const doubles x4 = x2 * x2;
    const doubles odd = (-1.66666666666666324348e-01 + 8.33333333332248946124e-03 * x2) +
                        x4 * ((-1.98412698298579493134e-04 + 2.75573137070700676789e-06 * x2) +
                              x4 * (-2.50507602534068634195e-08 + 1.58969099521155010221e-10 * x2));
    const doubles even = (4.16666666666666019037e-02 - 1.38888888888741095749e-03 * x2) +
                         x4 * ((2.48015872894767294178e-05 - 2.75573143513906633035e-07 * x2) +
                               x4 * (2.08757232129817482790e-09 - 1.13596475577881948265e-11 * x2));
    return (doubles_sine_cosine){.sine = x + x * x2 * odd, .cosine = 1 - (0.5 * x2 - x4 * even)};
}

/* For angles up to a million, each result is within 2^-52 of the true one, and within 2 units in
 * its last place unless it is below 1e-4 for an angle beyond pi / 4. */
static inline doubles_sine_cosine doubles_sincos(doubles angle) {
    /* The angle is a whole number of quarter turns and a rest. The first part of pi / 2 has 33
     * bits, so its product with that number is exact. */
    const doubles shifted = angle * M_2_PI + DOUBLES_ROUNDER;
    const doubles quarters = shifted - DOUBLES_ROUNDER;
    const doubles rest =
        (angle - quarters * 1.57079632673412561417) - quarters * 6.07710050650619224932e-11;
    const doubles_sine_cosine near = doubles_sincos_near_zero(rest);

    /* Each quarter turn makes (sine, cosine) into (cosine, -sine). */
    const double_bits quadrant = (double_bits)shifted;
    const double_bits sine = (double_bits)near.sine;
    const double_bits cosine = (double_bits)near.cosine;
    const double_bits swap = (sine ^ cosine) & -(quadrant & 1);
    return (doubles_sine_cosine){
        .sine = (doubles)(sine ^ swap ^ ((quadrant & 2) << 62)),
        .cosine = (doubles)(cosine ^ swap ^ (((quadrant + 1) & 2) << 62)),
    };
}

#endif
