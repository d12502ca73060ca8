#include "tree/walk.h"

#include "base/floats.h"

static double margin(const gt_tree *tree, int gate, const double *x) {
    return gt_affine_at((gt_affine){tree->inputs, tree->topology.gates, true, tree->gates}, gate,
                        x);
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
