/* The sine and cosine of float vectors, and the few other operations that plane geometry needs. */
#ifndef GT_BASE_SIMD_ANGLES_H
#define GT_BASE_SIMD_ANGLES_H

#include "base/simd.h"

#include <math.h>
#include <stdbool.h>

static const uint32_t FLOAT_SIGN_BIT = 0x80000000U;

static inline lanes lanes_abs(lanes x) {
    return (lanes)((lane_bits)x & ~FLOAT_SIGN_BIT);
}

/* `size`, which must not be negative, with the sign of `sign`. */
static inline lanes lanes_copysign(float size, lanes sign) {
    return (lanes)((lane_bits)lanes_all(size) | ((lane_bits)sign & FLOAT_SIGN_BIT));
}

static inline lanes lanes_sqrt(lanes x) {
#ifdef X86
    return X86(sqrt)(x);
#else
    for (int i = 0; i < LANES; i++) {
        x[i] = sqrtf(x[i]);
    }
    return x;
#endif
}

static inline bool lanes_any(lane_bits mask) {
    uint32_t any = 0;
    for (int i = 0; i < LANES; i++) {
        any |= mask[i];
    }
    return any != 0;
}

/* The error is below 3e-7 for angles up to 400. The angle is split into a number of half turns
 * and a rest of at most a quarter turn, on which Taylor's series converge. */
static inline void lanes_sincos(lanes angle, lanes *sine, lanes *cosine) {
    /* Adding 1.5 * 2^23 rounds to a whole number, which then stands in the low bits. */
    const lanes shifted = angle * (float)M_1_PI + 0x1.8p23F;
    const lanes half_turns = shifted - 0x1.8p23F;
    const lane_bits sign = (lane_bits)shifted << 31;
    /* The first part of pi has so few bits that its product is exact. */
    const lanes x = (angle - half_turns * 3.140625F) - half_turns * 9.67653590e-4F;
    const lanes q = x * x;

    lanes odd = q * (-1.0F / 39916800.0F) + 1.0F / 362880;
    odd = odd * q - 1.0F / 5040;
    odd = odd * q + 1.0F / 120;
    odd = odd * q - 1.0F / 6;
    *sine = (lanes)((lane_bits)(odd * q * x + x) ^ sign);

    lanes even = q * (1.0F / 479001600.0F) - 1.0F / 3628800;
    even = even * q + 1.0F / 40320;
    even = even * q - 1.0F / 720;
    even = even * q + 1.0F / 24;
    even = even * q - 1.0F / 2;
    *cosine = (lanes)((lane_bits)(even * q + 1) ^ sign);
}

#endif
