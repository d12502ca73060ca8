#include "tree/walk.h"

#include "base/floats.h"

static double margin(const gt_tree *tree, int gate, const double *x) {
    const float *row = &tree->gates[gate * (1 + tree->inputs)];
    return gt_dot(row[0], row + 1, x, tree->inputs);
}

void gt_tree_reach(const gt_tree *tree, const double *x, double *reach) {
    reach[0] = 1;
    for (int gate = 0; gate < tree->topology.gates; gate++) {
        gt_children children = tree->topology.children[gate];
        double odds = exp(gt_clamp(-tree->temperature * margin(tree, gate, x), -700, 700));
        reach[children.first] = reach[gate] / (1 + odds);
        reach[children.second] = reach[children.first] * odds;
    }
}

int gt_tree_walk(const gt_tree *tree, const double *x) {
    int node = 0;
    while (node < tree->topology.gates) {
        gt_children children = tree->topology.children[node];
        node = margin(tree, node, x) > 0 ? children.first : children.second;
    }
    return node - tree->topology.gates;
}
