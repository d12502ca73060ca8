/* Routes one input through a tree in double precision and in a fixed order, so that every CPU and
 * every exported policy makes the same choice. Training uses the kernels instead. */
#ifndef GT_TREE_WALK_H
#define GT_TREE_WALK_H

#include "tree/affine.h"
#include "tree/topology.h"

/* Computes the probability of reaching each node. reach: [nodes] */
void gt_tree_reach(const gt_tree *tree, const double *x, double *reach);

/* Returns the leaf, counted from 0, that hard gates lead to. A gate takes its first child if
 * b + w . x > 0. */
int gt_tree_walk(const gt_tree *tree, const double *x);

#endif
