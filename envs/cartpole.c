/* CartPole-v1: Barto, Sutton and Anderson's pole on a cart, by Euler's method. */
#include "envs/task.h"

#include <math.h>

enum { POSITION, VELOCITY, ANGLE, SPIN };

static const double GRAVITY = 9.8;
static const double POLE_MASS = 0.1;
static const double TOTAL_MASS = 1.1;
static const double HALF_POLE = 0.5;
static const double PUSH = 10;
static const double TICK = 0.02;
static const double TRACK_LIMIT = 2.4;
static const double ANGLE_LIMIT = 24 * M_PI / 360;

static void observe(const double *state, float *observation) {
    for (int i = POSITION; i <= SPIN; i++) {
        observation[i] = (float)state[i];
    }
}

static void reset(double *state, gt_numpy_random *random, float *observation) {
    for (int i = POSITION; i <= SPIN; i++) {
        state[i] = gt_numpy_uniform(random, -0.05, 0.05);
    }
    observe(state, observation);
}

static bool step(double *state, float action, float *observation, double *reward) {
    const double sine = sin(state[ANGLE]);
    const double cosine = cos(state[ANGLE]);
    const double lever = POLE_MASS * HALF_POLE;
    const double force = action == 1 ? PUSH : -PUSH;
    const double thrust = (force + lever * (state[SPIN] * state[SPIN]) * sine) / TOTAL_MASS;
    const double inertia = HALF_POLE * (4.0 / 3 - POLE_MASS * (cosine * cosine) / TOTAL_MASS);
    const double spin_rate = (GRAVITY * sine - cosine * thrust) / inertia;

    state[POSITION] += TICK * state[VELOCITY];
    state[VELOCITY] += TICK * (thrust - lever * spin_rate * cosine / TOTAL_MASS);
    state[ANGLE] += TICK * state[SPIN];
    state[SPIN] += TICK * spin_rate;
    observe(state, observation);
    *reward = 1;
    return fabs(state[POSITION]) > TRACK_LIMIT || fabs(state[ANGLE]) > ANGLE_LIMIT;
}

const gt_task gt_cartpole = {
    .id = "CartPole-v1",
    /* Pushes under the pole, the way that it is about to lean. */
    .heuristic = " if 3 * pole_angle + pole_angular_velocity > 0: return 1\n return 0\n",
    .time_limit = 500,
    .reset = reset,
    .step = step,
};
