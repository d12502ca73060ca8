/* One input through a tree, in double precision and a fixed order, so that every CPU and every
 * export chooses alike. Learning goes through the kernels instead. */
#ifndef GT_TREE_WALK_H
#define GT_TREE_WALK_H

#include "tree/affine.h"
#include "tree/topology.h"

/* The probability of reaching each node. reach: [nodes] */
void gt_tree_reach(const gt_tree *tree, const double *x, double *reach);

/* The leaf that the signs of the gates lead to, counted from 0. Above zero goes first. */
int gt_tree_walk(const gt_tree *tree, const double *x);

#endif
