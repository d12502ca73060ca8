/* Random streams (SplitMix64). Whatever might run on its own thread gets its own branch, so that
 * results never depend on the order of work. */
#ifndef GT_BASE_RANDOM_H
#define GT_BASE_RANDOM_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t state;
} gt_random;

static inline uint64_t gt_random_bits(gt_random *random) {
    random->state += 0x9e3779b97f4a7c15U;
    uint64_t bits = random->state;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

/* Derives the independent stream number `index` from `parent`, which does not advance. */
static inline gt_random gt_random_branch(gt_random parent, uint64_t index) {
    gt_random mixed = {.state = gt_random_bits(&parent) ^ index};
    return (gt_random){.state = gt_random_bits(&mixed)};
}

/* Returns a number in [0, 1). */
static inline float gt_random_uniform(gt_random *random) {
    return (float)(gt_random_bits(random) >> 40) * 0x1p-24F;
}

/* Returns an integer in [0, bound). */
static inline uint32_t gt_random_below(gt_random *random, uint32_t bound) {
    return (uint32_t)(((gt_random_bits(random) >> 32) * bound) >> 32);
}

/* Returns a seed for a training or validation episode. It is at least 2^31, so it never meets the
 * small seeds of evaluation episodes. Adding an episode number below 2^28 keeps it under 2^32,
 * which is the limit of numpy.random.seed(). */
static inline int64_t gt_random_episode_seed(gt_random *random) {
    return (INT64_C(1) << 31) + gt_random_below(random, (1U << 31) - (1U << 28));
}

/* Samples the standard normal distribution. */
float gt_random_normal(gt_random *random);

/* Fills `order` with 0 to count - 1, shuffled. */
void gt_random_permutation(gt_random *random, int32_t *order, int count);

#endif
