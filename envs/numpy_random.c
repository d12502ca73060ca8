/* The generator is O'Neill's PCG64 (XSL RR), seeded through the hash of NumPy's SeedSequence. The
 * constants are theirs. */
#include "envs/numpy_random.h"

/* The 32-bit words in SeedSequence's pool of entropy, and also in a 128-bit number. */
enum { POOL_WORDS = 4 };

/* A hash whose key changes with every word. */
typedef struct {
    uint32_t key, multiplier;
} word_hasher;

static uint32_t hash_word(word_hasher *hasher, uint32_t word) {
    word ^= hasher->key;
    hasher->key *= hasher->multiplier;
    word *= hasher->key;
    return word ^ (word >> 16);
}

/* Fills the pool so that each of its words depends on every bit of the seed. */
static void mix_entropy(uint64_t seed, uint32_t *pool) {
    word_hasher hasher = {.key = 0x43b0d7e5, .multiplier = 0x931e8875};
    const uint32_t entropy[POOL_WORDS] = {(uint32_t)seed, (uint32_t)(seed >> 32)};
    for (int i = 0; i < POOL_WORDS; i++) {
        pool[i] = hash_word(&hasher, entropy[i]);
    }
    for (int from = 0; from < POOL_WORDS; from++) {
        for (int to = 0; to < POOL_WORDS; to++) {
            if (to != from) {
                const uint32_t hashed = hash_word(&hasher, pool[from]);
                const uint32_t mixed = 0xca01f9ddU * pool[to] - 0x4973f715U * hashed;
                pool[to] = mixed ^ (mixed >> 16);
            }
        }
    }
}

/* NumPy puts the high half first, and the low word first within each half. */
static gt_uint128 draw_from_pool(word_hasher *hasher, const uint32_t *pool) {
    const int shifts[POOL_WORDS] = {64, 96, 0, 32};
    gt_uint128 number = 0;
    for (int i = 0; i < POOL_WORDS; i++) {
        number |= (gt_uint128)hash_word(hasher, pool[i]) << shifts[i];
    }
    return number;
}

gt_numpy_random gt_numpy_seed(uint64_t seed) {
    uint32_t pool[POOL_WORDS];
    mix_entropy(seed, pool);
    word_hasher hasher = {.key = 0x8b51f9dd, .multiplier = 0x58f38ded};
    const gt_uint128 initial_state = draw_from_pool(&hasher, pool);
    const gt_uint128 sequence = draw_from_pool(&hasher, pool);

    gt_numpy_random random = {.increment = sequence << 1 | 1};
    gt_numpy_bits(&random);
    random.state += initial_state;
    gt_numpy_bits(&random);
    return random;
}

static uint32_t draw_half(gt_numpy_random *random) {
    if (random->has_spare_half) {
        random->has_spare_half = false;
        return random->spare_half;
    }
    const uint64_t bits = gt_numpy_bits(random);
    random->has_spare_half = true;
    random->spare_half = (uint32_t)(bits >> 32);
    return (uint32_t)bits;
}

/* Lemire's method: it scales 32 bits by the range, and rejects the few that would bias it. */
int gt_numpy_integer(gt_numpy_random *random, int low, int high) {
    const uint32_t range = (uint32_t)(high - low);
    uint64_t scaled = 0;
    do {
        scaled = (uint64_t)draw_half(random) * range;
    } while ((uint32_t)scaled < -range % range);
    return low + (int)(scaled >> 32);
}
