#include "base/random.h"

#include <math.h>

/* This is the Box-Muller transform. */
float gt_random_normal(gt_random *random) {
    double radius = sqrt(-2 * log(1.0 - gt_random_uniform(random)));
    return (float)(radius * cos(2 * M_PI * gt_random_uniform(random)));
}

/* This is the inside-out form of the Fisher-Yates shuffle. */
void gt_random_permutation(gt_random *random, int32_t *order, int count) {
    for (int i = 0; i < count; i++) {
        uint32_t other = gt_random_below(random, (uint32_t)i + 1);
        order[i] = order[other];
        order[other] = i;
    }
}
