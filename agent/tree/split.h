/* The split penalty encourages each gate to send half of a batch to each child. If a gate sends the
 * share a to its first child, it adds -strength * 2^-depth * (log(a) + log(1 - a)) / 2. */
#ifndef GT_TREE_SPLIT_H
#define GT_TREE_SPLIT_H

#include "tree/topology.h"

/* Returns the penalty.
 * traffic: [nodes], the probability of reaching each node, summed over the batch.
 * pull: [nodes], which receives the gradient of the penalty with respect to `traffic`. */
double gt_split_penalty(const gt_topology *topology, double strength, const double *traffic,
                        float *pull);

#endif
