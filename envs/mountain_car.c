/* MountainCar-v0: Moore's car, too weak to climb the hill without swinging. */
#include "base/floats.h"
#include "envs/task.h"

enum { POSITION, VELOCITY };

static const double WALL = -1.2;
static const double EDGE = 0.6;
static const double FLAG = 0.5;
static const double TOP_SPEED = 0.07;
static const double ENGINE = 0.001;
static const double GRAVITY = 0.0025;

static void observe(const double *state, float *observation) {
    observation[POSITION] = (float)state[POSITION];
    observation[VELOCITY] = (float)state[VELOCITY];
}

static void reset(double *state, gt_numpy_random *random, float *observation) {
    state[POSITION] = gt_numpy_uniform(random, -0.6, -0.4);
    state[VELOCITY] = 0;
    observe(state, observation);
}

static bool step(double *state, float action, float *observation, double *reward) {
    double push = (action - 1) * ENGINE - GRAVITY * cos(3 * state[POSITION]);
    state[VELOCITY] = gt_clamp(state[VELOCITY] + push, -TOP_SPEED, TOP_SPEED);
    state[POSITION] = gt_clamp(state[POSITION] + state[VELOCITY], WALL, EDGE);
    if (state[POSITION] == WALL && state[VELOCITY] < 0) {
        state[VELOCITY] = 0;
    }
    observe(state, observation);
    *reward = -1;
    return state[POSITION] >= FLAG && state[VELOCITY] >= 0;
}

const gt_task gt_mountain_car = {
    .id = "MountainCar-v0",
    /* Pushes the way that the car moves. */
    .heuristic = " if velocity > 0: return 2\n return 0\n",
    .time_limit = 200,
    .reset = reset,
    .step = step,
};
