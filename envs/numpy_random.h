/* The random numbers of numpy.random.default_rng(seed), which Gymnasium's tasks draw from. With
 * them, a native episode starts exactly where Gymnasium's episode of the same seed does. */
#ifndef GT_ENVS_NUMPY_RANDOM_H
#define GT_ENVS_NUMPY_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

__extension__ typedef unsigned __int128 gt_uint128;

typedef struct {
    gt_uint128 state, increment;
    /* A 32-bit draw takes half of a 64-bit one, and keeps the other half for the next. */
    bool has_spare_half;
    uint32_t spare_half;
} gt_numpy_random;

gt_numpy_random gt_numpy_seed(uint64_t seed);

static inline uint64_t gt_numpy_bits(gt_numpy_random *random) {
    const gt_uint128 multiplier = (gt_uint128)0x2360ed051fc65da4U << 64 | 0x4385df649fccf645U;
    random->state = random->state * multiplier + random->increment;
    const uint64_t folded = (uint64_t)(random->state >> 64) ^ (uint64_t)random->state;
    const unsigned rotation = (unsigned)(random->state >> 122);
    return folded >> rotation | folded << (-rotation & 63);
}

/* The next number of Generator.uniform(low, high). */
static inline double gt_numpy_uniform(gt_numpy_random *random, double low, double high) {
    /* The top 53 bits make a double in [0, 1). */
    return low + (high - low) * ((double)(gt_numpy_bits(random) >> 11) * 0x1p-53);
}

/* The next number of Generator.integers(low, high), which is below `high`. */
int gt_numpy_integer(gt_numpy_random *random, int low, int high);

#endif
