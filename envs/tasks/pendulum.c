/* Pendulum-v1: a rod to swing up and hold, with a motor that is too weak to lift it. */
#include "envs/task_simd.h"

enum { GRAVITY };
static const gt_task_argument ARGUMENTS[] = {
    [GRAVITY] = {.name = "g", .fallback = 10, .above = -1e3, .below = 1e3},
    {0},
};

typedef struct {
    gt_lane_doubles angle, angular_velocity; /* the angle is 0 when the rod is upright */
    gt_lane_doubles sine; /* of the angle, which both the observation and the next step need */
} pendulum_state;

static const double MAX_SPEED = 8;
static const double MAX_TORQUE = 2;
static const double TIME_STEP = 0.05;
/* The angular accelerations, for a rod of unit mass and length. */
static const double GRAVITY_GAIN = 1.5;
static const double TORQUE_GAIN = 3;

static void reset(gt_task_block *block, int lane) {
    pendulum_state *state = block->state;
    state->angle[lane] = gt_numpy_uniform(&block->random[lane], -M_PI, M_PI);
    state->angular_velocity[lane] = gt_numpy_uniform(&block->random[lane], -1, 1);
    const doubles_sine_cosine rod = doubles_sincos(doubles_all(state->angle[lane]));
    state->sine[lane] = rod.sine[0];
    float *observation = gt_lane_observation(block, lane);
    observation[0] = (float)rod.cosine[0];
    observation[1] = (float)rod.sine[0];
    observation[2] = (float)state->angular_velocity[lane];
}

static inline void step_vector(gt_task_block *block, int first) {
    pendulum_state *state = block->state;
    doubles angle = doubles_load(&state->angle[first]);
    doubles spin = doubles_load(&state->angular_velocity[first]);

    /* Gymnasium computes the terms of the torque in float32. */
    const doubles torque = doubles_clamp(gt_read_actions(block, first), -MAX_TORQUE, MAX_TORQUE);
    const doubles effort =
        doubles_round_to_float((double)0.001F * doubles_round_to_float(torque * torque));
    const doubles push = doubles_round_to_float(TORQUE_GAIN * torque);
    const doubles tilt = doubles_wrap_angle(angle);
    const doubles cost = tilt * tilt + 0.1 * spin * spin + effort;
    const double pull = GRAVITY_GAIN * block->arguments[GRAVITY];
    const doubles acceleration = pull * doubles_load(&state->sine[first]) + push;
    spin = doubles_clamp(spin + acceleration * TIME_STEP, -MAX_SPEED, MAX_SPEED);
    angle += spin * TIME_STEP;
    const doubles_sine_cosine rod = doubles_sincos(angle);

    doubles_store(&state->angle[first], angle);
    doubles_store(&state->angular_velocity[first], spin);
    doubles_store(&state->sine[first], rod.sine);
    const doubles observation[] = {rod.cosine, rod.sine, spin};
    const gt_vector_outputs outputs = {
        .observation = observation,
        .observation_count = GT_COUNT(observation),
        .reward = -cost,
    };
    gt_write_outputs(block, first, outputs);
}

static void step(gt_task_block *block) {
    gt_step_vectors(block, step_vector);
}

static const float OBSERVATION_BOUNDS[][2] = {{-1, 1}, {-1, 1}, {-8, 8}};

const gt_task GT_THIS_BUILD(gt_pendulum) = {
    .id = "Pendulum-v1",
    .arguments = ARGUMENTS,
    .observation_bounds = OBSERVATION_BOUNDS,
    .max_episode_steps = 200,
    .state_size = sizeof(pendulum_state),
    .reset = reset,
    .step = step,
};
