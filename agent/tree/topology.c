#include "tree/topology.h"

static gt_status attach_child(gt_topology *topology, int gate, int child, gt_error *error) {
    if (child <= gate || child >= topology->nodes || topology->depth[child] != 0) {
        return GT_REFUSE(error,
                         "gate %d has the child %d, but a child must be a later node below %d "
                         "that has no other parent",
                         gate, child, topology->nodes);
    }
    topology->depth[child] = topology->depth[gate] + 1;
    return GT_OK;
}

gt_status gt_topology_init(gt_topology *topology, int gates, const gt_children *children,
                           gt_arena *arena, gt_error *error) {
    *topology = (gt_topology){
        .gates = gates,
        .leaves = gates + 1,
        .nodes = 2 * gates + 1,
        .children = GT_NEW(arena, gt_children, gates),
        .depth = GT_NEW(arena, int, 2 * gates + 1),
    };
    GT_TRY(gt_arena_check(arena, error));
    for (int gate = 0; gate < gates; gate++) {
        gt_children pair = {.first = 2 * gate + 1, .second = 2 * gate + 2};
        if (children) {
            pair = children[gate];
        }
        GT_TRY(attach_child(topology, gate, pair.first, error));
        GT_TRY(attach_child(topology, gate, pair.second, error));
        topology->children[gate] = pair;
    }
    return GT_OK;
}

/* The split leaf becomes the new gate, and the other leaves move up by one to make space for it. */
static int renumber_after_split(int node, int gates, int leaf) {
    if (node == gates + leaf) {
        return gates;
    }
    return node >= gates ? node + 1 : node;
}

void gt_topology_split(const gt_topology *topology, int leaf, gt_children *children) {
    const int gates = topology->gates;
    for (int gate = 0; gate < gates; gate++) {
        const gt_children old = topology->children[gate];
        children[gate] = (gt_children){
            .first = renumber_after_split(old.first, gates, leaf),
            .second = renumber_after_split(old.second, gates, leaf),
        };
    }
    children[gates] = (gt_children){.first = 2 * gates + 2, .second = gates + 1 + leaf};
}
