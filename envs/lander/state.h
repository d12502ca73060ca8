/* The lunar lander's dimensions, and the state of one lander in each SIMD lane. Units are SI.
 *
 * In Gymnasium, a hull and two light legs are three Box2D bodies that are pinned together at the
 * hull's origin. Here they move as one rigid body. A leg's angle matters only to where its foot is,
 * and to how much load it bears. */
#ifndef GT_ENVS_LANDER_STATE_H
#define GT_ENVS_LANDER_STATE_H

#include "base/simd.h"

/* Gymnasium gives lengths in pixels, 30 to a metre. */
#define PIXELS(count) ((count) / 30.0F)

enum { LEGS = 2, HULL_CORNERS = 6 };

static const float TIME_STEP = 0.02F;

/* These follow from the shapes and densities, with the legs closed. */
static const float MASS = 4.95889F;
static const float INERTIA = 0.9122F;       /* about the centre of mass */
static const float CENTRE_HEIGHT = 0.0888F; /* of the centre of mass, above the pin */
static const float LEG_MASS = 0.07111F;
static const float LEG_INERTIA = 0.001791F; /* about its own centre */
static const float HULL_CENTRE_HEIGHT = 0.10131F;

static const float HULL[HULL_CORNERS][2] = {
    {PIXELS(-17), PIXELS(-10)}, {PIXELS(17), PIXELS(-10)}, {PIXELS(-17), 0}, {PIXELS(17), 0},
    {PIXELS(-14), PIXELS(17)},  {PIXELS(14), PIXELS(17)},
};

/* A leg is a box whose centre is this far out and down from the pin, in the leg's own frame. */
static const float LEG_OUT = PIXELS(20);
static const float LEG_DOWN = PIXELS(18);
static const float LEG_HALF_WIDTH = PIXELS(2);
static const float LEG_HALF_HEIGHT = PIXELS(8);

/* The first leg is on the side of positive x, although the observation calls it the left one. */
static inline float leg_side(int leg) {
    return leg == 0 ? 1 : -1;
}

/* A point or a direction in the plane. */
typedef struct {
    lanes x, y;
} point;

static inline point point_add(point a, point b) {
    return (point){a.x + b.x, a.y + b.y};
}

static inline point point_subtract(point a, point b) {
    return (point){a.x - b.x, a.y - b.y};
}

static inline point point_scale(point a, lanes factor) {
    return (point){a.x * factor, a.y * factor};
}

static inline lanes dot(point a, point b) {
    return a.x * b.x + a.y * b.y;
}

static inline lanes cross(point a, point b) {
    return a.x * b.y - a.y * b.x;
}

/* Turns (x, y) by the angle whose cosine and sine are `axis`. */
static inline point rotate(point axis, lanes x, lanes y) {
    return (point){axis.x * x - axis.y * y, axis.y * x + axis.x * y};
}

/* The terrain under a lander: its nearest vertex, and the edge on either side of that. */
typedef struct {
    point vertex;
    point left_normal, right_normal;
    lanes index; /* of the vertex, which is also that of the edge on its right */
} nearby_ground;

typedef struct {
    lanes opening;      /* the angle between the leg and the hull, in radians */
    lanes opening_rate; /* in the last step */

    /* Its lowest corner, and the edge under that. */
    point foot;   /* from the pin */
    point corner; /* the same, from the leg's own centre */
    point normal;
    lanes gap;
    lanes edge;

    lanes normal_impulse, friction_impulse; /* of the last step, from which the next one starts */

    lanes motor_impulse; /* likewise; it closes the leg */

    lane_bits touches;  /* whether the last step had this contact */
    lanes touched_edge; /* and with which edge */
    lane_bits is_down;  /* the flag in the observation */
} lander_leg;

typedef struct {
    point centre; /* of mass */
    point velocity;
    lanes angle, spin;
    point axis; /* the cosine and the sine of the angle */
    lander_leg legs[LEGS];

    nearby_ground ground;
    lanes hull_gap; /* between the hull and the ground */
    lane_bits has_crashed;
    lanes still_steps; /* in a row */
} landers;

/* From the centre of mass to the pin. */
static inline point pin_offset(const landers *lander) {
    return (point){CENTRE_HEIGHT * lander->axis.y, -CENTRE_HEIGHT * lander->axis.x};
}

/* `arm` leads from the centre of mass to where the impulse acts. */
static inline void apply_impulse(landers *lander, point impulse, point arm) {
    lander->velocity = point_add(lander->velocity, point_scale(impulse, lanes_all(1 / MASS)));
    lander->spin += cross(arm, impulse) * (1 / INERTIA);
}

#endif
