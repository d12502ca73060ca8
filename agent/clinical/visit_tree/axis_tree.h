/* The plain decision tree of one visit, in which each gate is a threshold on one normalised input.
 */
#ifndef GT_CLINICAL_VISIT_TREE_AXIS_TREE_H
#define GT_CLINICAL_VISIT_TREE_AXIS_TREE_H

#include "tree/topology.h"

/* It goes to its first child where bias + weight * input is positive. With a weight of 0, it sends
 * every visit one way. */
typedef struct {
    int input;
    float bias, weight;
} gt_axis_gate;

typedef struct {
    gt_topology topology;
    gt_axis_gate *gates; /* [gates] */
    int outputs;
    double *values; /* [leaves][outputs]: probabilities, or a continuous action in its own units */
} gt_axis_tree;

/* The child of a gate that the normalised inputs `x` go to. */
static inline int gt_axis_tree_child(const gt_axis_tree *tree, int node, const double *x) {
    const gt_axis_gate *gate = &tree->gates[node];
    const gt_children children = tree->topology.children[node];
    return gate->bias + gate->weight * x[gate->input] > 0 ? children.first : children.second;
}

/* The values of the leaf that has that number among the nodes. */
static inline double *gt_axis_tree_values(const gt_axis_tree *tree, int node) {
    return &tree->values[(node - tree->topology.gates) * tree->outputs];
}

static inline const double *gt_axis_tree_predict(const gt_axis_tree *tree, const double *x) {
    int node = 0;
    while (node < tree->topology.gates) {
        node = gt_axis_tree_child(tree, node, x);
    }
    return gt_axis_tree_values(tree, node);
}

#endif
