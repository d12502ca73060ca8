#include "tree/topology.h"

static gt_status adopt(gt_topology *topology, int gate, int child, gt_error *error) {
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
        gt_children pair = children ? children[gate] : (gt_children){2 * gate + 1, 2 * gate + 2};
        GT_TRY(adopt(topology, gate, pair.first, error));
        GT_TRY(adopt(topology, gate, pair.second, error));
        topology->children[gate] = pair;
    }
    return GT_OK;
}

void gt_topology_split(const gt_topology *shape, int leaf, gt_children *children) {
    const int gates = shape->gates;
    for (int gate = 0; gate < gates; gate++) {
        int pair[] = {shape->children[gate].first, shape->children[gate].second};
        for (int side = 0; side < 2; side++) {
            pair[side] = pair[side] == gates + leaf ? gates : pair[side] + (pair[side] >= gates);
        }
        children[gate] = (gt_children){pair[0], pair[1]};
    }
    children[gates] = (gt_children){2 * gates + 2, gates + 1 + leaf};
}
