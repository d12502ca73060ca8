/* Copies of a recurrent tree with one gate more, or with fewer. */
#include "policy/recurrent/recurrent.h"

#include <string.h>

/* A split may ask for one gate over the limit, which gt_recurrent_create() then refuses. */
enum { MAX_GATES = GT_MAX_RECURRENT_GATES + 1, MAX_NODES = 2 * MAX_GATES + 1 };
enum { NEW_NODE = -1 };

/* The new shape of one tree. */
typedef struct {
    int gates;
    gt_children children[MAX_GATES];
    int origins[MAX_NODES]; /* each node's number in the old tree, or NEW_NODE */
} edited_shape;

static void copy_node(const gt_recurrent *from, int from_node, const gt_recurrent *to, int to_node,
                      int index) {
    gt_run_of_floats sources[GT_NODE_RUNS];
    gt_run_of_floats targets[GT_NODE_RUNS];
    const int count = gt_recurrent_node(from, index, from_node, sources);
    gt_recurrent_node(to, index, to_node, targets);
    for (int i = 0; i < count; i++) {
        memcpy(targets[i].at, sources[i].at, (size_t)sources[i].count * sizeof(float));
    }
}

/* Copies a policy, giving the tree `edited_index` that shape. New nodes have zeros. */
static gt_status copy_with_shape(const gt_recurrent *original, int edited_index,
                                 const edited_shape *shape, gt_arena *arena, gt_recurrent **copy,
                                 gt_error *error) {
    gt_recurrent_layout layout = original->layout;
    layout.trees[edited_index].gates = shape->gates;
    layout.trees[edited_index].children = shape->children;
    GT_TRY(gt_recurrent_create(&layout, arena, copy, error));
    for (int index = 0; index < layout.tree_count; index++) {
        for (int node = 0; node < (*copy)->trees[index].topology.nodes; node++) {
            const int origin = index == edited_index ? shape->origins[node] : node;
            if (origin != NEW_NODE) {
                copy_node(original, origin, *copy, node, index);
            }
        }
    }
    if (original->slopes) {
        memcpy((*copy)->slopes, original->slopes, (size_t)layout.expected * sizeof(float));
    }
    return GT_OK;
}

gt_status gt_recurrent_split(const gt_recurrent *tree, int index, int leaf, gt_arena *arena,
                             gt_recurrent **copy, gt_error *error) {
    const gt_topology *old = &tree->trees[index].topology;
    edited_shape shape = {.gates = old->gates + 1};
    gt_topology_split(old, leaf, shape.children);
    /* The nodes are the old gates, the new gate, the old leaves, and the split leaf once more. */
    for (int gate = 0; gate < old->gates; gate++) {
        shape.origins[gate] = gate;
    }
    shape.origins[old->gates] = NEW_NODE;
    for (int i = 0; i < old->leaves; i++) {
        shape.origins[shape.gates + i] = old->gates + i;
    }
    shape.origins[shape.gates + old->leaves] = old->gates + leaf;
    return copy_with_shape(tree, index, &shape, arena, copy, error);
}

gt_status gt_recurrent_prune(const gt_recurrent *tree, int index, int gate, int kept,
                             gt_arena *arena, gt_recurrent **copy, gt_error *error) {
    const gt_topology *old = &tree->trees[index].topology;
    edited_shape shape = {0};

    /* A child comes after its parent, so one sweep finds the nodes that the root still reaches. */
    bool is_reached[MAX_NODES] = {[0] = true};
    int new_numbers[MAX_NODES] = {0};
    int node_count = 0;
    for (int node = 0; node < old->nodes; node++) {
        if (!is_reached[node]) {
            continue;
        }
        if (node == gate) {
            is_reached[kept] = true;
            continue;
        }
        new_numbers[node] = node_count;
        shape.origins[node_count] = node;
        node_count++;
        if (node < old->gates) {
            is_reached[old->children[node].first] = true;
            is_reached[old->children[node].second] = true;
        }
    }
    new_numbers[gate] = new_numbers[kept];

    shape.gates = node_count / 2;
    for (int node = 0; node < shape.gates; node++) {
        const gt_children pair = old->children[shape.origins[node]];
        shape.children[node] =
            (gt_children){.first = new_numbers[pair.first], .second = new_numbers[pair.second]};
    }
    return copy_with_shape(tree, index, &shape, arena, copy, error);
}
