/* Pendulum-v1: a rod to swing up and hold, with a motor that is too weak to lift it. */
#include "base/floats.h"
#include "envs/task.h"

typedef struct {
    gt_lane_doubles angle, angular_velocity; /* the angle is 0 when the rod is upright */
} pendulum_state;

static const double MAX_SPEED = 8;
static const float MAX_TORQUE = 2;
static const double TIME_STEP = 0.05;
/* The angular accelerations, for a rod of unit mass and length under a gravity of 10. */
static const double GRAVITY_GAIN = 15;
static const float TORQUE_GAIN = 3;

static void set_state(gt_task_block *block, int lane, double angle, double angular_velocity) {
    pendulum_state *state = block->state;
    float *observation = gt_lane_observation(block, lane);
    state->angle[lane] = angle;
    state->angular_velocity[lane] = angular_velocity;
    observation[0] = (float)cos(angle);
    observation[1] = (float)sin(angle);
    observation[2] = (float)angular_velocity;
}

static void reset(gt_task_block *block, int lane) {
    const double angle = gt_numpy_uniform(&block->random[lane], -M_PI, M_PI);
    const double angular_velocity = gt_numpy_uniform(&block->random[lane], -1, 1);
    set_state(block, lane, angle, angular_velocity);
}

static void step_lane(gt_task_block *block, int lane) {
    const pendulum_state *state = block->state;
    const double angle = state->angle[lane];
    const double spin = state->angular_velocity[lane];
    /* The torque stays a float32, as it does in Gymnasium. */
    const float torque = (float)gt_clamp(*gt_lane_action(block, lane), -MAX_TORQUE, MAX_TORQUE);
    const double wrapped = angle - 2 * M_PI * floor((angle + M_PI) / (2 * M_PI));
    block->rewards[lane] = -(wrapped * wrapped + 0.1 * spin * spin + 0.001F * (torque * torque));
    block->terminated[lane] = false;

    const double acceleration = GRAVITY_GAIN * sin(angle) + TORQUE_GAIN * torque;
    const double next_spin = gt_clamp(spin + acceleration * TIME_STEP, -MAX_SPEED, MAX_SPEED);
    set_state(block, lane, angle + next_spin * TIME_STEP, next_spin);
}

static void step(gt_task_block *block) {
    gt_step_running_lanes(block, step_lane);
}

const gt_task GT_THIS_BUILD(gt_pendulum) = {
    .id = "Pendulum-v1",
    .max_episode_steps = 200,
    .state_size = sizeof(pendulum_state),
    .reset = reset,
    .step = step,
};
