/* Pendulum-v1: a rod to swing up and hold, with a motor too weak to lift it. */
#include "base/floats.h"
#include "envs/task.h"

enum { ANGLE, SPIN };

static const double TOP_SPEED = 8;
static const float TOP_TORQUE = 2;
static const double TICK = 0.05;
/* For a rod of unit mass and length under a gravity of 10. */
static const double FALL = 15;
static const float MOTOR = 3;

static void observe(const double *state, float *observation) {
    observation[0] = (float)cos(state[ANGLE]);
    observation[1] = (float)sin(state[ANGLE]);
    observation[2] = (float)state[SPIN];
}

static void reset(double *state, gt_numpy_random *random, float *observation) {
    state[ANGLE] = gt_numpy_uniform(random, -M_PI, M_PI);
    state[SPIN] = gt_numpy_uniform(random, -1, 1);
    observe(state, observation);
}

/* The torque stays a float32, as Gymnasium's does. */
static bool step(double *state, float action, float *observation, double *reward) {
    const float torque = (float)gt_clamp(action, -TOP_TORQUE, TOP_TORQUE);
    const double lean = state[ANGLE] - 2 * M_PI * floor((state[ANGLE] + M_PI) / (2 * M_PI));
    *reward = -(lean * lean + 0.1 * state[SPIN] * state[SPIN] + 0.001F * (torque * torque));
    state[SPIN] = gt_clamp(state[SPIN] + (FALL * sin(state[ANGLE]) + MOTOR * torque) * TICK,
                           -TOP_SPEED, TOP_SPEED);
    state[ANGLE] += state[SPIN] * TICK;
    observe(state, observation);
    return false;
}

const gt_task gt_pendulum = {.id = "Pendulum-v1", .time_limit = 200, .reset = reset, .step = step};
