/* The widest float vector of the instruction set being compiled for, and arithmetic on it. This
 * code is compiled with FMA contraction, so rearranging an expression can change its result. */
#ifndef GT_BASE_SIMD_H
#define GT_BASE_SIMD_H

#include <stdint.h>

#ifdef __SSE2__
#include <immintrin.h>
#endif

#if defined(__AVX512F__)
#define LANES 16
#define X86(operation) _mm512_##operation##_ps
#elif defined(__AVX2__)
#define LANES 8
#define X86(operation) _mm256_##operation##_ps
#elif defined(__SSE2__)
#define LANES 4
#define X86(operation) _mm_##operation##_ps
#else
#define LANES 4
#endif

/* A vector holds one float in each of its lanes. `lane_bits` is the same vector as integers. */
typedef float lanes __attribute__((vector_size(4 * LANES), may_alias));
typedef uint32_t lane_bits __attribute__((vector_size(4 * LANES), may_alias));

/* Broadcasts `value` to every lane. Subtracting zero, unlike adding it, keeps the sign of -0. */
static inline lanes lanes_all(float value) {
    return value - (lanes){0};
}

/* Returns mask ? a : b in each lane. The mask must come from a comparison. */
static inline lanes lanes_select(lane_bits mask, lanes a, lanes b) {
    return (lanes)(((lane_bits)a & mask) | ((lane_bits)b & ~mask));
}

/* The maximum and the minimum both propagate a NaN in `b`. */
static inline lanes lanes_max(lanes a, lanes b) {
#ifdef X86
    return X86(max)(a, b);
#else
    return lanes_select((lane_bits)(a > b), a, b);
#endif
}

static inline lanes lanes_min(lanes a, lanes b) {
#ifdef X86
    return X86(min)(a, b);
#else
    return lanes_select((lane_bits)(a < b), a, b);
#endif
}

static inline float lanes_sum(lanes x) {
#if LANES == 16
    return _mm512_reduce_add_ps(x);
#elif LANES == 8
    __m128 sums = _mm256_castps256_ps128(x) + _mm256_extractf128_ps(x, 1);
    sums += _mm_movehl_ps(sums, sums);
    return sums[0] + sums[1];
#else
    return (x[0] + x[1]) + (x[2] + x[3]);
#endif
}

/* Returns 2^x with a relative error below 3e-7. It clamps x to +-60, so that the product of two
 * results is still a normal number. x is split into an integer and a fraction f in [-0.5, 0.5], and
 * the polynomial p * f + 1 approximates 2^f. */
static inline lanes lanes_exp2(lanes x) {
    x = lanes_min(lanes_all(60), lanes_max(lanes_all(-60), x));
#if LANES == 16
    lanes f = _mm512_reduce_ps(x, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
#else
    /* Adding 1.5 * 2^23 rounds to a whole number, which then stands in the low bits. */
    lanes shifted = x + (0x1.8p23F + 127);
    lanes f = x - (shifted - (0x1.8p23F + 127));
#endif
    lanes p = 1.32647272e-3F * f + 9.67151265e-3F;
    p = p * f + 5.55073374e-2F;
    p = p * f + 2.40222421e-1F;
    p = p * f + 6.93146978e-1F;
#if LANES == 16
    return _mm512_scalef_ps(p * f + 1, x - f);
#else
    return (p * f + 1) * (lanes)((lane_bits)shifted << 23);
#endif
}

static const float LOG2_E = 1.44269504F;

static inline lanes lanes_exp(lanes x) {
    return lanes_exp2(x * LOG2_E);
}

/* Returns the natural logarithm of a positive, normal number. */
static inline lanes lanes_log(lanes x) {
    /* Split x into 2^exponent * m, with m between sqrt(1/2) and sqrt(2). */
    const uint32_t root_half = 0x3f3504f3;
    lane_bits bits = (lane_bits)x + (0x3f800000 - root_half);
    lanes exponent = (lanes)((bits >> 23) | 0x4b000000) - (0x1p23F + 127);
    lanes m = (lanes)((bits & 0x007fffff) + root_half);
    /* log(m) equals 2 atanh(s), whose series converges quickly. */
    lanes s = (m - 1) / (m + 1);
    lanes q = s * s;
    lanes series = ((q * (2.0F / 7) + 2.0F / 5) * q + 2.0F / 3) * q + 2;
    return exponent * 0.693147181F + s * series;
}

#endif
