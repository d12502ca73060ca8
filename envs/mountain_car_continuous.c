/* MountainCarContinuous-v0: the same car with a throttle, which costs its square. */
#include "base/floats.h"
#include "envs/task.h"

enum { POSITION, VELOCITY };

static const float WALL = -1.2F;
static const float EDGE = 0.6F;
static const float FLAG = 0.45F;
static const float TOP_SPEED = 0.07F;
static const float ENGINE = 0.0015F;
static const double GRAVITY = 0.0025;

static void reset(double *state, gt_numpy_random *random, float *observation) {
    state[POSITION] = gt_numpy_uniform(random, -0.6, -0.4);
    state[VELOCITY] = 0;
    observation[POSITION] = (float)state[POSITION];
    observation[VELOCITY] = 0;
}

/* Gymnasium rounds this state to float32 at every step. */
static bool step(double *state, float action, float *observation, double *reward) {
    const float slope = (float)(GRAVITY * cos((double)(3 * (float)state[POSITION])));
    const float push = (float)gt_clamp(action, -1, 1) * ENGINE - slope;
    float velocity = (float)gt_clamp((float)state[VELOCITY] + push, -TOP_SPEED, TOP_SPEED);
    const float position = (float)gt_clamp((float)state[POSITION] + velocity, WALL, EDGE);
    velocity = position == WALL && velocity < 0 ? 0 : velocity;
    state[POSITION] = observation[POSITION] = position;
    state[VELOCITY] = observation[VELOCITY] = velocity;
    const bool arrived = position >= FLAG && velocity >= 0;
    *reward = 100 * arrived - 0.1 * action * action;
    return arrived;
}

const gt_task gt_mountain_car_continuous = {
    .id = "MountainCarContinuous-v0",
    .heuristic = " if velocity > 0: return (1,)\n return (-1,)\n",
    .time_limit = 999,
    .reset = reset,
    .step = step,
};
