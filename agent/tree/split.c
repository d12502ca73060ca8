#include "tree/split.h"

#include <math.h>

/* Each child counts this many more samples, so that an unreached gate has a finite gradient. */
static const double PSEUDOCOUNT = 1e-6;

double gt_split_penalty(const gt_topology *topology, double strength, const double *traffic,
                        float *pull) {
    double penalty = 0;
    for (int gate = 0; gate < topology->gates; gate++) {
        gt_children children = topology->children[gate];
        double weight = -ldexp(strength / 2, -topology->depth[gate]);
        double first = traffic[children.first] + PSEUDOCOUNT;
        double second = traffic[children.second] + PSEUDOCOUNT;
        double both = first + second;
        penalty += weight * (log(first / both) + log(second / both));
        pull[children.first] = (float)(weight * (1 / first - 2 / both));
        pull[children.second] = (float)(weight * (1 / second - 2 / both));
    }
    return penalty;
}
