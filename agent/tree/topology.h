/* The shape of a binary tree, which need not be complete. Nodes 0 to gates - 1 are gates, and the
 * gates + 1 nodes after them are leaves. Node 0 is the root, and a child comes after its parent. */
#ifndef GT_TREE_TOPOLOGY_H
#define GT_TREE_TOPOLOGY_H

#include "base/arena.h"

enum { GT_MAX_DEPTH = 12, GT_MAX_GATES = (1 << GT_MAX_DEPTH) - 1 };

typedef struct {
    int first, second;
} gt_children;

typedef struct {
    int gates, leaves, nodes;
    gt_children *children; /* [gates] */
    int *depth;            /* [nodes] */
} gt_topology;

/* Checks and copies `children`. NULL stands for breadth-first order: 2i + 1 and 2i + 2. */
gt_status gt_topology_init(gt_topology *topology, int gates, const gt_children *children,
                           gt_arena *arena, gt_error *error);

/* Writes the children that `topology` would have if `leaf`, counted from 0, became a gate. The new
 * gate is the last gate. Its first child is the last leaf, and its second child takes the old
 * leaf's number. children: [gates + 1] */
void gt_topology_split(const gt_topology *topology, int leaf, gt_children *children);

/* A soft tree is a topology with the weights of its gates. A gate sends x to its first child with
 * probability sigmoid(temperature * (b + w . x)). */
typedef struct {
    gt_topology topology;
    int inputs;
    float temperature;
    float *gates; /* [gates][1 + inputs]: b, then w */
    int observed; /* This many inputs, at the end, are observations and need no gradient. */
} gt_tree;

#endif
