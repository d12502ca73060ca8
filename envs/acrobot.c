/* Acrobot-v1: two hanging links with a motor between them, as in Sutton and Barto's book, by one
 * Runge-Kutta step a tick. Each link has a mass, a length and an inertia of 1, and its centre of
 * mass half-way; the constants below have those multiplied out. */
#include "base/floats.h"
#include "envs/task.h"

enum { ANGLE_1, ANGLE_2, SPIN_1, SPIN_2, MOVING };
/* The observation needs these, and so does the first stage of the next step. */
enum { COS_1 = MOVING, SIN_1, COS_2, SIN_2 };

static const double GRAVITY = 9.8;
static const double TICK = 0.2;

static void resolve_angles(double *state) {
    state[COS_1] = cos(state[ANGLE_1]);
    state[SIN_1] = sin(state[ANGLE_1]);
    state[COS_2] = cos(state[ANGLE_2]);
    state[SIN_2] = sin(state[ANGLE_2]);
}

static void observe(const double *state, float *observation) {
    const int order[] = {COS_1, SIN_1, COS_2, SIN_2, SPIN_1, SPIN_2};
    for (int i = 0; i < GT_COUNT(order); i++) {
        observation[i] = (float)state[order[i]];
    }
}

static void reset(double *state, gt_numpy_random *random, float *observation) {
    for (int i = 0; i < MOVING; i++) {
        state[i] = (float)gt_numpy_uniform(random, -0.1, 0.1);
    }
    resolve_angles(state);
    observe(state, observation);
}

/* rates: [MOVING] */
static void differentiate(const double *state, double torque, double *rates) {
    const double spin_1 = state[SPIN_1];
    const double spin_2 = state[SPIN_2];
    const double inertia = 3.5 + state[COS_2];
    const double coupling = 1.25 + 0.5 * state[COS_2];
    const double outer_weight =
        0.5 * GRAVITY * (state[SIN_1] * state[COS_2] + state[COS_1] * state[SIN_2]);
    const double inner_load = 1.5 * GRAVITY * state[SIN_1] + outer_weight -
                              state[SIN_2] * spin_2 * (0.5 * spin_2 + spin_1);
    const double outer_load = torque - outer_weight - 0.5 * spin_1 * spin_1 * state[SIN_2];
    const double inverse = 1 / (1.25 * inertia - coupling * coupling);
    rates[ANGLE_1] = spin_1;
    rates[ANGLE_2] = spin_2;
    rates[SPIN_1] = -(1.25 * inner_load + coupling * outer_load) * inverse;
    rates[SPIN_2] = (inertia * outer_load + coupling * inner_load) * inverse;
}

static double wrap(double angle) {
    return fabs(angle) > M_PI ? remainder(angle, 2 * M_PI) : angle;
}

static bool step(double *state, float action, float *observation, double *reward) {
    double rates[4][MOVING];
    differentiate(state, action - 1, rates[0]);
    for (int stage = 1; stage < 4; stage++) {
        double trial[GT_STATE_SIZE];
        for (int i = 0; i < MOVING; i++) {
            trial[i] = state[i] + (stage < 3 ? TICK / 2 : TICK) * rates[stage - 1][i];
        }
        resolve_angles(trial);
        differentiate(trial, action - 1, rates[stage]);
    }
    for (int i = 0; i < MOVING; i++) {
        state[i] += TICK / 6 * (rates[0][i] + 2 * rates[1][i] + 2 * rates[2][i] + rates[3][i]);
    }
    state[ANGLE_1] = wrap(state[ANGLE_1]);
    state[ANGLE_2] = wrap(state[ANGLE_2]);
    state[SPIN_1] = gt_clamp(state[SPIN_1], -4 * M_PI, 4 * M_PI);
    state[SPIN_2] = gt_clamp(state[SPIN_2], -9 * M_PI, 9 * M_PI);
    resolve_angles(state);
    observe(state, observation);

    double tip_height = state[SIN_1] * state[SIN_2] - state[COS_1] * (1 + state[COS_2]);
    *reward = tip_height > 1 ? 0 : -1;
    return tip_height > 1;
}

const gt_task gt_acrobot = {
    .id = "Acrobot-v1",
    /* Turns the joint the way that it already turns, which pumps energy in. */
    .heuristic = " if angular_velocity2 > 0: return 2\n return 0\n",
    .time_limit = 500,
    .reset = reset,
    .step = step,
};
