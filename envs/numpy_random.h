/* The random numbers of numpy.random.default_rng(seed), which Gymnasium's tasks draw from. With
 * them, a native episode starts exactly where Gymnasium's episode of the same seed does. */
#ifndef GT_ENVS_NUMPY_RANDOM_H
#define GT_ENVS_NUMPY_RANDOM_H

#include <stdint.h>

__extension__ typedef unsigned __int128 gt_uint128;

typedef struct {
    gt_uint128 state, increment;
} gt_numpy_random;

gt_numpy_random gt_numpy_seed(uint64_t seed);

/* The next number of Generator.uniform(low, high). */
double gt_numpy_uniform(gt_numpy_random *random, double low, double high);

#endif
