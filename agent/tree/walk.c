#include "tree/walk.h"

#include "base/floats.h"

/* exp() overflows a double a little above this. */
static const double MAX_EXPONENT = 700;

/* Returns b + w . x for that gate. */
static double margin(const gt_tree *tree, int gate, const double *x) {
    const gt_affine gates = {
        .inputs = tree->inputs,
        .outputs = tree->topology.gates,
        .biased = true,
        .weights = tree->gates,
    };
    return gt_affine_at(gates, gate, x);
}

void gt_tree_reach(const gt_tree *tree, const double *x, double *reach) {
    reach[0] = 1;
    for (int gate = 0; gate < tree->topology.gates; gate++) {
        gt_children children = tree->topology.children[gate];
        double log_odds = -tree->temperature * margin(tree, gate, x);
        double odds = exp(gt_clamp(log_odds, -MAX_EXPONENT, MAX_EXPONENT));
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
