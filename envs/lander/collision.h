/* Where the lander's feet and hull are, against the ground. */
#ifndef GT_ENVS_LANDER_COLLISION_H
#define GT_ENVS_LANDER_COLLISION_H

#include "base/simd_angles.h"
#include "envs/lander/state.h"

/* In Box2D, shapes touch within this distance. Contact then begins with the next step. */
static const float TOUCHING_GAP = 0.02F;
/* It stops a shape that is about to come nearer than this, and contact begins at once. */
static const float MIN_GAP = 0.005F;

/* The normal of the edge under a point, which is given from the ground's vertex. */
static inline point normal_under(const nearby_ground *ground, point from_vertex) {
    const lane_bits is_left = (lane_bits)(from_vertex.x < 0);
    return (point){lanes_select(is_left, ground->left_normal.x, ground->right_normal.x),
                   lanes_select(is_left, ground->left_normal.y, ground->right_normal.y)};
}

/* `pin` is given from the ground's vertex. */
static inline void locate_foot(landers *lander, int index, point pin) {
    lander_leg *leg = &lander->legs[index];
    const float side = leg_side(index);
    point axis;
    lanes_sincos(lander->angle + side * leg->opening, &axis.y, &axis.x);
    const point up = {-axis.y, axis.x};

    const point centre = rotate(axis, lanes_all(side * LEG_OUT), lanes_all(-LEG_DOWN));
    /* An upright lander stands on the inner corner of each sole. */
    const point heel = rotate(axis, lanes_all(side * (LEG_OUT - LEG_HALF_WIDTH)),
                              lanes_all(-LEG_DOWN - LEG_HALF_HEIGHT));
    const point heel_from_vertex = point_add(pin, heel);
    leg->normal = normal_under(&lander->ground, heel_from_vertex);
    leg->edge = lander->ground.index -
                lanes_select((lane_bits)(heel_from_vertex.x < 0), lanes_all(1), lanes_all(0));

    const point to_highest_corner =
        rotate(axis, lanes_copysign(LEG_HALF_WIDTH, dot(axis, leg->normal)),
               lanes_copysign(LEG_HALF_HEIGHT, dot(up, leg->normal)));
    leg->corner = point_scale(to_highest_corner, lanes_all(-1));
    leg->foot = point_add(centre, leg->corner);
    leg->gap = dot(point_add(pin, leg->foot), leg->normal);
}

/* A corner of the hull can meet an edge, and a peak can meet the hull's underside. */
static inline lanes measure_hull_gap(const landers *lander, point pin) {
    const point axis = lander->axis;
    const point peak = {-dot(pin, axis), cross(pin, axis)}; /* in the hull's frame */
    lanes gap = lanes_max(lanes_abs(peak.x) - HULL[1][0],
                          lanes_max(HULL[1][1] - peak.y, peak.y - HULL[HULL_CORNERS - 1][1]));
    for (int i = 0; i < HULL_CORNERS; i++) {
        const point corner =
            point_add(pin, rotate(axis, lanes_all(HULL[i][0]), lanes_all(HULL[i][1])));
        gap = lanes_min(gap, dot(corner, normal_under(&lander->ground, corner)));
    }
    return gap;
}

/* Brings the feet and the gaps up to date with the lander's position. */
static inline void collide(landers *lander) {
    const point pin =
        point_subtract(point_add(lander->centre, pin_offset(lander)), lander->ground.vertex);
    for (int index = 0; index < LEGS; index++) {
        locate_foot(lander, index, pin);
    }
    lander->hull_gap = measure_hull_gap(lander, pin);
}

/* Gymnasium sets a leg's flag when a contact begins, and clears it when one ends. So a foot that
 * slides on to the next edge loses its flag, although it is still on the ground. */
static inline void update_contact(lander_leg *leg, lane_bits touches) {
    const lane_bits begins = touches & ~leg->touches;
    const lane_bits stays = touches & (lane_bits)(leg->edge == leg->touched_edge);
    leg->is_down = begins | (leg->is_down & stays);
    leg->touches = touches;
    leg->touched_edge = leg->edge;
}

#endif
