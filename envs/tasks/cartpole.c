/* CartPole-v1: Barto, Sutton and Anderson's pole on a cart, integrated by Euler's method. */
#include "envs/task.h"

#include <math.h>

typedef struct {
    gt_lane_doubles position, velocity, angle, angular_velocity;
} cartpole_state;

/* All are in SI units. */
static const double GRAVITY = 9.8;
static const double POLE_MASS = 0.1;
static const double TOTAL_MASS = 1.1;
static const double HALF_LENGTH = 0.5;
static const double FORCE = 10;
static const double TIME_STEP = 0.02;
static const double POSITION_LIMIT = 2.4;
static const double ANGLE_LIMIT = 24 * M_PI / 360;

static void observe(const cartpole_state *state, int lane, float *observation) {
    observation[0] = (float)state->position[lane];
    observation[1] = (float)state->velocity[lane];
    observation[2] = (float)state->angle[lane];
    observation[3] = (float)state->angular_velocity[lane];
}

static void reset(gt_task_block *block, int lane) {
    cartpole_state *state = block->state;
    gt_numpy_random *random = &block->random[lane];
    state->position[lane] = gt_numpy_uniform(random, -0.05, 0.05);
    state->velocity[lane] = gt_numpy_uniform(random, -0.05, 0.05);
    state->angle[lane] = gt_numpy_uniform(random, -0.05, 0.05);
    state->angular_velocity[lane] = gt_numpy_uniform(random, -0.05, 0.05);
    observe(state, lane, gt_lane_observation(block, lane));
}

static void step_lane(gt_task_block *block, int lane) {
    cartpole_state *state = block->state;
    const double sine = sin(state->angle[lane]);
    const double cosine = cos(state->angle[lane]);
    const double spin = state->angular_velocity[lane];
    const double force = *gt_lane_action(block, lane) == 1 ? FORCE : -FORCE;
    const double mass_length = POLE_MASS * HALF_LENGTH;
    const double thrust = (force + mass_length * (spin * spin) * sine) / TOTAL_MASS;
    const double inertia = HALF_LENGTH * (4.0 / 3 - POLE_MASS * (cosine * cosine) / TOTAL_MASS);
    const double angular_acceleration = (GRAVITY * sine - cosine * thrust) / inertia;
    const double acceleration = thrust - mass_length * angular_acceleration * cosine / TOTAL_MASS;

    state->position[lane] += TIME_STEP * state->velocity[lane];
    state->velocity[lane] += TIME_STEP * acceleration;
    state->angle[lane] += TIME_STEP * spin;
    state->angular_velocity[lane] += TIME_STEP * angular_acceleration;

    observe(state, lane, gt_lane_observation(block, lane));
    block->terminated[lane] =
        fabs(state->position[lane]) > POSITION_LIMIT || fabs(state->angle[lane]) > ANGLE_LIMIT;
    block->rewards[lane] = 1;
}

static void step(gt_task_block *block) {
    gt_step_running_lanes(block, step_lane);
}

const gt_task GT_THIS_BUILD(gt_cartpole) = {
    .id = "CartPole-v1",
    /* It pushes the cart in the direction in which the pole is about to lean. */
    .heuristic = " if 3 * pole_angle + pole_angular_velocity > 0: return 1\n return 0\n",
    .max_episode_steps = 500,
    .state_size = sizeof(cartpole_state),
    .reset = reset,
    .step = step,
};
