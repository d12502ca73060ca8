/* O'Neill's PCG64 (XSL RR), seeded through NumPy's SeedSequence hash. */
#include "envs/numpy_random.h"

enum { POOL = 4 };

typedef struct {
    uint32_t key, growth;
} hasher;

static uint32_t hash(hasher *state, uint32_t word) {
    word ^= state->key;
    state->key *= state->growth;
    word *= state->key;
    return word ^ (word >> 16);
}

static void advance(gt_numpy_random *random) {
    const gt_uint128 multiplier = (gt_uint128)0x2360ed051fc65da4U << 64 | 0x4385df649fccf645U;
    random->state = random->state * multiplier + random->increment;
}

gt_numpy_random gt_numpy_seed(uint64_t seed) {
    hasher inward = {0x43b0d7e5, 0x931e8875};
    uint32_t pool[POOL] = {(uint32_t)seed, (uint32_t)(seed >> 32)};
    for (int i = 0; i < POOL; i++) {
        pool[i] = hash(&inward, pool[i]);
    }
    for (int from = 0; from < POOL; from++) {
        for (int to = 0; to < POOL; to++) {
            if (to != from) {
                uint32_t mixed = 0xca01f9ddU * pool[to] - 0x4973f715U * hash(&inward, pool[from]);
                pool[to] = mixed ^ (mixed >> 16);
            }
        }
    }

    /* Eight words make two 128-bit numbers: high half first, and low word first within a half. */
    hasher outward = {0x8b51f9dd, 0x58f38ded};
    gt_uint128 numbers[2] = {0};
    for (int i = 0; i < 2 * POOL; i++) {
        numbers[i / POOL] |= (gt_uint128)hash(&outward, pool[i % POOL]) << (32 * (i % POOL ^ 2));
    }
    gt_numpy_random random = {.increment = numbers[1] << 1 | 1};
    advance(&random);
    random.state += numbers[0];
    advance(&random);
    return random;
}

double gt_numpy_uniform(gt_numpy_random *random, double low, double high) {
    advance(random);
    uint64_t folded = (uint64_t)(random->state >> 64) ^ (uint64_t)random->state;
    unsigned turn = (unsigned)(random->state >> 122);
    uint64_t bits = folded >> turn | folded << (-turn & 63);
    return low + (high - low) * ((double)(bits >> 11) * 0x1p-53);
}
