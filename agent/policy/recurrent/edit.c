/* Copies of a recurrent tree with a gate more, or with fewer. */
#include "policy/recurrent/recurrent.h"

#include <string.h>

enum { MOST_NODES = 2 * GT_MAX_RECURRENT_GATES + 3 };

/* origins: [nodes] of tree `index`, each node's number in `tree`, or -1 for a new one */
static gt_status rebuild(const gt_recurrent *tree, int index, int gates,
                         const gt_children *children, const int *origins, gt_arena *arena,
                         gt_recurrent **copy, gt_error *error) {
    gt_recurrent_layout layout = tree->layout;
    layout.trees[index].gates = gates;
    layout.trees[index].children = children;
    GT_TRY(gt_recurrent_create(&layout, arena, copy, error));
    for (int own = 0; own < layout.tree_count; own++) {
        for (int node = 0; node < (*copy)->trees[own].topology.nodes; node++) {
            const int origin = own == index ? origins[node] : node;
            gt_run_of_floats from[GT_NODE_RUNS];
            gt_run_of_floats to[GT_NODE_RUNS];
            const int count = origin >= 0 ? gt_recurrent_node(tree, own, origin, from) : 0;
            gt_recurrent_node(*copy, own, node, to);
            for (int i = 0; i < count; i++) {
                memcpy(to[i].at, from[i].at, (size_t)from[i].count * sizeof(float));
            }
        }
    }
    return GT_OK;
}

gt_status gt_recurrent_split(const gt_recurrent *tree, int index, int leaf, gt_arena *arena,
                             gt_recurrent **copy, gt_error *error) {
    const gt_topology *shape = &tree->trees[index].topology;
    gt_children children[MOST_NODES];
    int origins[MOST_NODES];
    gt_topology_split(shape, leaf, children);
    for (int node = 0; node <= shape->nodes; node++) {
        origins[node] = node == shape->gates ? -1 : node - (node > shape->gates);
    }
    origins[shape->nodes + 1] = shape->gates + leaf;
    return rebuild(tree, index, shape->gates + 1, children, origins, arena, copy, error);
}

gt_status gt_recurrent_prune(const gt_recurrent *tree, int index, int gate, int kept,
                             gt_arena *arena, gt_recurrent **copy, gt_error *error) {
    const gt_topology *shape = &tree->trees[index].topology;
    bool reached[MOST_NODES] = {true};
    int numbers[MOST_NODES] = {0};
    int origins[MOST_NODES] = {0};
    int count = 0;
    for (int node = 0; node < shape->nodes; node++) {
        if (reached[node] && node == gate) {
            reached[kept] = true;
        } else if (reached[node]) {
            numbers[node] = count;
            origins[count++] = node;
            if (node < shape->gates) {
                reached[shape->children[node].first] = true;
                reached[shape->children[node].second] = true;
            }
        }
    }
    numbers[gate] = numbers[kept];
    gt_children children[MOST_NODES];
    for (int node = 0; node < count / 2; node++) {
        const gt_children pair = shape->children[origins[node]];
        children[node] = (gt_children){numbers[pair.first], numbers[pair.second]};
    }
    return rebuild(tree, index, count / 2, children, origins, arena, copy, error);
}
