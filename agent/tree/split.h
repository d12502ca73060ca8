/* The split penalty, which pulls each gate towards sending half of a batch either way:
 * -strength * sum over gates of 2^-depth * (log a + log(1 - a)) / 2, for a first-child share a. */
#ifndef GT_TREE_SPLIT_H
#define GT_TREE_SPLIT_H

#include "tree/topology.h"

/* traffic: [nodes], each node's probability summed over the batch
 * pull: [nodes], set to the penalty's derivative by it */
double gt_split_penalty(const gt_topology *topology, double strength, const double *traffic,
                        float *pull);

#endif
