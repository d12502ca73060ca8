/* One time step of the lander's motion, in the order that Box2D takes: contacts begin and end,
 * impulses stop the feet, the bodies move, and feet that sank into the ground are lifted out.
 *
 * A motor closes each leg, and gives way like a brake under more than its torque. The legs are
 * light, so that torque is simply a limit on the impulse through the foot. That leaves
 * two contacts on one body, which projected Gauss-Seidel solves in a few sweeps. */
#ifndef GT_ENVS_LANDER_DYNAMICS_H
#define GT_ENVS_LANDER_DYNAMICS_H

#include "envs/lander/collision.h"

#include <float.h>

enum { SWEEPS = 4 };

/* Gymnasium limits each joint to between 0.4 and 0.9, counted from a first angle of -0.05. */
static const float MIN_OPENING = 0.35F;
static const float MAX_OPENING = 0.85F;
static const float LIMIT_SLOP = 0.0349F; /* Box2D lets a joint pass its limit by this much */
static const float MOTOR_SPEED = 0.3F;
static const float MOTOR_TORQUE = 40;
/* It is the geometric mean of the ground's coefficient, 0.1, and a leg's, 0.2. */
static const float FRICTION = 0.141421F;
/* Box2D's 180 iterations bring a loaded motor only part of the way to its speed. The rate falls
 * short by this much for each unit of angular impulse that the load has changed by in a step. */
static const float MOTOR_COMPLIANCE = 2.4F;
/* A load that has less of a lever than this does not open a leg. */
static const float MIN_LEVER = 0.05F;

/* Each step, Box2D moves a resting shape this share of the way out to this gap. */
static const float RESTING_GAP = 0.015F;
static const float CORRECTION_SHARE = 0.2F;
/* Its 60 iterations of that finish half of the turn of a leg with this lever, and move the hull by
 * this share of what the turn leaves. */
static const float SHORT_LEVER = 0.25F;
static const float HULL_LIFT_SHARE = 0.15F;

/* Box2D lets bodies sleep that have been slower than this for half a second. */
static const float SLEEP_SPEED = 0.01F;
static const float SLEEP_SPIN = 0.0349066F;
static const float SLEEP_STEPS = 25;

/* A foot's motion along the ground's normal, or along its tangent. */
typedef struct {
    point direction;
    lanes arm;   /* the speed that a unit of the lander's spin gives the foot */
    lanes lever; /* the speed that a unit of the leg's opening rate gives it */
    lanes mass;  /* the impulse that changes that speed by 1 */
} contact_axis;

typedef struct {
    contact_axis normal, tangent;
    lanes inverse_lever;
    lanes free_speed; /* along the normal, before the ground pushes */
    /* Within the motor's torque, the leg opens at unloaded_rate + compliance * the load's torque.
     */
    lanes unloaded_rate, compliance;
    lanes softening; /* the share of a rigid leg's impulse that this leaves */
    lanes max_rate;  /* at which it reaches its limit in this step */
} foot_contact;

static inline contact_axis axis_along(const landers *lander, int index, point direction) {
    const point foot = lander->legs[index].foot;
    const lanes arm = cross(point_add(pin_offset(lander), foot), direction);
    return (contact_axis){
        .direction = direction,
        .arm = arm,
        .lever = leg_side(index) * cross(foot, direction),
        .mass = 1 / (1 / MASS + arm * arm * (1 / INERTIA)),
    };
}

/* The foot's speed if the leg stood still against the hull. */
static inline lanes rigid_speed(const landers *lander, const contact_axis *axis) {
    return dot(lander->velocity, axis->direction) + lander->spin * axis->arm;
}

static inline void push_along(landers *lander, const contact_axis *axis, lanes impulse) {
    lander->velocity =
        point_add(lander->velocity, point_scale(axis->direction, impulse * (1 / MASS)));
    lander->spin += axis->arm * (impulse * (1 / INERTIA));
}

/* Begins or ends a foot's contact. */
static inline foot_contact prepare_contact(landers *lander, int index) {
    lander_leg *leg = &lander->legs[index];
    const lanes zero = lanes_all(0);
    update_contact(leg, (lane_bits)(leg->gap < TOUCHING_GAP));
    const lane_bits is_open = (lane_bits)(leg->opening > MIN_OPENING);
    const lanes motor_rate = lanes_select(is_open, lanes_all(-MOTOR_SPEED), zero);
    foot_contact contact = {
        .normal = axis_along(lander, index, leg->normal),
        .tangent = axis_along(lander, index, (point){leg->normal.y, -leg->normal.x}),

    };
    const lane_bits can_open = leg->touches & (lane_bits)(contact.normal.lever > MIN_LEVER);
    contact.inverse_lever = 1 / lanes_max(lanes_all(MIN_LEVER), contact.normal.lever);
    contact.max_rate = lanes_select(
        can_open, lanes_max(zero, MAX_OPENING - leg->opening) * (1 / TIME_STEP), motor_rate);
    contact.compliance = lanes_select(is_open & can_open, lanes_all(MOTOR_COMPLIANCE), zero);
    contact.unloaded_rate = motor_rate - contact.compliance * leg->motor_impulse;
    const lanes lever = contact.normal.lever;
    contact.softening = 1 / (1 + contact.compliance * contact.normal.mass * lever * lever);

    leg->opening_rate = motor_rate;
    leg->normal_impulse = lanes_select(leg->touches, leg->normal_impulse, zero);
    leg->friction_impulse = lanes_select(leg->touches, leg->friction_impulse, zero);
    contact.free_speed = rigid_speed(lander, &contact.normal);
    return contact;
}

/* The last step's impulses are the first guess. */
static inline void warm_start(landers *lander, const lander_leg *leg, const foot_contact *contact) {
    push_along(lander, &contact->normal, leg->normal_impulse);
    push_along(lander, &contact->tangent, leg->friction_impulse);
}

/* The ground stops the foot from sinking, as far as the motor's torque bears it. Beyond that the
 * leg opens, until it reaches its limit. */
static inline void solve_normal(landers *lander, lander_leg *leg, const foot_contact *contact) {
    const contact_axis *axis = &contact->normal;
    const lanes speed = rigid_speed(lander, axis);
    const lanes to_stop_rigid = leg->normal_impulse - axis->mass * speed;
    const lanes per_rate = axis->mass * axis->lever;
    const lanes friction_torque = contact->tangent.lever * leg->friction_impulse;
    const lanes through_motor =
        (MOTOR_TORQUE * TIME_STEP - friction_torque) * contact->inverse_lever;
    /* A leg that gives way lies on the ground, so the motor need not accelerate its mass. */
    const lanes bearable = through_motor + LEG_MASS * (speed - contact->free_speed);

    const lanes base_rate = contact->unloaded_rate + contact->compliance * friction_torque;
    lanes impulse =
        lanes_min(bearable, (to_stop_rigid - per_rate * base_rate) * contact->softening);
    impulse = lanes_max(impulse, to_stop_rigid - per_rate * contact->max_rate);
    impulse = lanes_select(leg->touches, lanes_max(lanes_all(0), impulse), lanes_all(0));
    push_along(lander, axis, impulse - leg->normal_impulse);
    leg->normal_impulse = impulse;

    const lanes rate_that_stops = -rigid_speed(lander, axis) * contact->inverse_lever;
    const lanes motor_rate = base_rate + contact->compliance * axis->lever * impulse;
    leg->opening_rate = lanes_min(contact->max_rate, lanes_max(motor_rate, rate_that_stops));
}

static inline void solve_friction(landers *lander, lander_leg *leg, const foot_contact *contact) {
    const contact_axis *axis = &contact->tangent;
    const lanes speed = rigid_speed(lander, axis) + axis->lever * leg->opening_rate;
    const lanes limit = FRICTION * leg->normal_impulse;
    const lanes impulse =
        lanes_min(limit, lanes_max(-limit, leg->friction_impulse - axis->mass * speed));
    push_along(lander, axis, impulse - leg->friction_impulse);
    leg->friction_impulse = impulse;
}

/* Each row of the solver waits for the one before, so several vectors take turns. */
static inline void solve_contacts(landers *group, foot_contact contacts[][LEGS], int count) {
    for (int i = 0; i < count; i++) {
        for (int index = 0; index < LEGS; index++) {
            warm_start(&group[i], &group[i].legs[index], &contacts[i][index]);
        }
    }
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        for (int index = 0; index < LEGS; index++) {
            for (int i = 0; i < count; i++) {
                solve_normal(&group[i], &group[i].legs[index], &contacts[i][index]);
                solve_friction(&group[i], &group[i].legs[index], &contacts[i][index]);
            }
        }
    }
}

/* A closed leg's motor pushes against the limit with all its torque. */
static inline void remember_motor_impulse(lander_leg *leg, const foot_contact *contact) {
    const lanes most = lanes_all(MOTOR_TORQUE * TIME_STEP);
    const lanes load = contact->normal.lever * leg->normal_impulse +
                       contact->tangent.lever * leg->friction_impulse;
    leg->motor_impulse = lanes_select((lane_bits)(leg->opening > MIN_OPENING),
                                      lanes_min(most, lanes_max(-most, load)), most);
}

static inline void move(landers *lander) {
    lander->centre = point_add(lander->centre, point_scale(lander->velocity, lanes_all(TIME_STEP)));
    lander->angle += TIME_STEP * lander->spin;
    lanes_sincos(lander->angle, &lander->axis.y, &lander->axis.x);
    for (int index = 0; index < LEGS; index++) {
        lander->legs[index].opening += TIME_STEP * lander->legs[index].opening_rate;
    }
}

/* A leg is so light that lifting its foot mostly opens it, and hardly moves the hull. */
static inline void lift_foot(landers *lander, int index) {
    lander_leg *leg = &lander->legs[index];
    const lanes zero = lanes_all(0);
    const lanes needed = lanes_max(CORRECTION_SHARE * (RESTING_GAP - leg->gap), MIN_GAP - leg->gap);
    const lanes lift = lanes_select(leg->touches, lanes_max(zero, needed), zero);

    const lanes lever = leg_side(index) * cross(leg->foot, leg->normal);
    const lanes wanted_turn = lift * lever / (lever * lever + SHORT_LEVER * SHORT_LEVER);
    const lanes turn = lanes_min(MAX_OPENING - leg->opening,
                                 lanes_max(MIN_OPENING - LIMIT_SLOP - leg->opening, wanted_turn));
    const lanes hull_lift = HULL_LIFT_SHARE * lanes_max(zero, lift - turn * lever);
    leg->opening += turn;
    lander->centre = point_add(lander->centre, point_scale(leg->normal, hull_lift));
    leg->gap += turn * lever + hull_lift;
}

/* How far a free leg turns, for each metre that a blow on its corner keeps it out of the ground. */
static inline lanes twist_per_depth(const landers *lander, int index) {
    const lander_leg *leg = &lander->legs[index];
    const contact_axis normal = axis_along(lander, index, leg->normal);
    const contact_axis tangent = axis_along(lander, index, (point){leg->normal.y, -leg->normal.x});
    const lanes sinking = -rigid_speed(lander, &normal);
    const lanes sliding = rigid_speed(lander, &tangent);
    const lanes normal_arm = cross(leg->corner, normal.direction);
    const lanes tangent_arm = cross(leg->corner, tangent.direction);
    const float gyration = LEG_INERTIA / LEG_MASS;

    /* These are in the proportion of the two impulses that would stop the corner dead. */
    const lanes coupling = normal_arm * tangent_arm;
    const lanes across = sinking * (gyration + tangent_arm * tangent_arm) + sliding * coupling;
    const lanes along = -sliding * (gyration + normal_arm * normal_arm) - sinking * coupling;
    const lanes sticking = along / lanes_max(lanes_all(FLT_EPSILON), across);
    const lanes friction =
        lanes_min(lanes_all(FRICTION), lanes_max(lanes_all(-FRICTION), sticking));

    const lanes arm = normal_arm + friction * tangent_arm;
    return arm / (gyration + normal_arm * arm);
}

/* Where a foot would have passed into the ground, Box2D finishes the step for that leg alone, as if
 * it had no joint. The blow on its corner twists it, and the next step's impulses act on the
 * twisted leg. That decides whether a hard landing opens the leg or trips the lander over it. The
 * joint then pulls the leg straight again. */
static inline void land_foot(landers *lander, int index) {
    lander_leg *leg = &lander->legs[index];
    const lane_bits lands = ~leg->touches & (lane_bits)(leg->gap < MIN_GAP);
    update_contact(leg, leg->touches | lands);
    if (!lanes_any(lands)) {
        return;
    }
    const lanes depth = lanes_select(lands, MIN_GAP - leg->gap, lanes_all(0));
    const lanes twist = depth * twist_per_depth(lander, index);

    point axis;
    lanes_sincos(twist, &axis.y, &axis.x);
    leg->foot = rotate(axis, leg->foot.x, leg->foot.y);
}

static inline void count_still_steps(landers *lander) {
    lane_bits is_still =
        (lane_bits)(dot(lander->velocity, lander->velocity) <= SLEEP_SPEED * SLEEP_SPEED) &
        (lane_bits)(lanes_abs(lander->spin) <= SLEEP_SPIN);
    for (int index = 0; index < LEGS; index++) {
        const lander_leg *leg = &lander->legs[index];
        const lanes leg_spin = lander->spin + leg_side(index) * leg->opening_rate;
        const point velocity = {lander->velocity.x - leg_spin * leg->foot.y,
                                lander->velocity.y + leg_spin * leg->foot.x};
        is_still &= (lane_bits)(dot(velocity, velocity) <= SLEEP_SPEED * SLEEP_SPEED);
    }
    lander->still_steps = lanes_select(is_still, lander->still_steps + 1, lanes_all(0));
}

/* Advances `count` vectors of landers, whose velocities have had this step's forces. */
static inline void advance(landers *group, foot_contact contacts[][LEGS], int count) {
    lane_bits touching = {0};
    for (int i = 0; i < count; i++) {
        group[i].has_crashed = (lane_bits)(group[i].hull_gap < TOUCHING_GAP);
        for (int index = 0; index < LEGS; index++) {
            contacts[i][index] = prepare_contact(&group[i], index);
            touching |= group[i].legs[index].touches;
        }
    }
    if (lanes_any(touching)) {
        solve_contacts(group, contacts, count);
    }
    for (int i = 0; i < count; i++) {
        landers *lander = &group[i];
        for (int index = 0; index < LEGS; index++) {
            remember_motor_impulse(&lander->legs[index], &contacts[i][index]);
        }
        move(lander);
        collide(lander);
        lander->has_crashed |= (lane_bits)(lander->hull_gap < MIN_GAP);
        for (int index = 0; index < LEGS; index++) {
            lift_foot(lander, index);
            land_foot(lander, index);
        }
        count_still_steps(lander);
    }
}

#endif
