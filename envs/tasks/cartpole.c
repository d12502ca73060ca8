/* CartPole-v1: Barto, Sutton and Anderson's pole on a cart, integrated by Euler's method. */
#include "envs/task_simd.h"

enum { SUTTON_BARTO_REWARD };
static const gt_task_argument ARGUMENTS[] = {
    [SUTTON_BARTO_REWARD] = {.name = "sutton_barto_reward", .above = -1, .below = 2},
    {0},
};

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

static void reset(gt_task_block *block, int lane) {
    cartpole_state *state = block->state;
    double *quantities[] = {state->position, state->velocity, state->angle,
                            state->angular_velocity};
    float *observation = gt_lane_observation(block, lane);
    for (int i = 0; i < GT_COUNT(quantities); i++) {
        quantities[i][lane] = gt_numpy_uniform(&block->random[lane], -0.05, 0.05);
        observation[i] = (float)quantities[i][lane];
    }
}

static inline void step_vector(gt_task_block *block, int first) {
    cartpole_state *state = block->state;
    doubles position = doubles_load(&state->position[first]);
    doubles velocity = doubles_load(&state->velocity[first]);
    doubles angle = doubles_load(&state->angle[first]);
    doubles spin = doubles_load(&state->angular_velocity[first]);

    const doubles_sine_cosine pole = doubles_sincos(angle);
    const double_bits pushes_right = (double_bits)(gt_read_actions(block, first) == 1);
    const doubles force = doubles_select(pushes_right, doubles_all(FORCE), doubles_all(-FORCE));
    const double mass_length = POLE_MASS * HALF_LENGTH;
    const doubles thrust = (force + mass_length * (spin * spin) * pole.sine) / TOTAL_MASS;
    const doubles inertia =
        HALF_LENGTH * (4.0 / 3 - POLE_MASS * (pole.cosine * pole.cosine) / TOTAL_MASS);
    const doubles angular_acceleration = (GRAVITY * pole.sine - pole.cosine * thrust) / inertia;
    const doubles acceleration =
        thrust - mass_length * angular_acceleration * pole.cosine / TOTAL_MASS;
    position += TIME_STEP * velocity;
    velocity += TIME_STEP * acceleration;
    angle += TIME_STEP * spin;
    spin += TIME_STEP * angular_acceleration;

    doubles_store(&state->position[first], position);
    doubles_store(&state->velocity[first], velocity);
    doubles_store(&state->angle[first], angle);
    doubles_store(&state->angular_velocity[first], spin);
    const doubles observation[] = {position, velocity, angle, spin};
    const double_bits has_failed = (double_bits)((doubles_abs(position) > POSITION_LIMIT) |
                                                 (doubles_abs(angle) > ANGLE_LIMIT));
    doubles reward = doubles_all(1);
    if (block->arguments[SUTTON_BARTO_REWARD] != 0) {
        reward = doubles_select(has_failed, doubles_all(-1), doubles_all(0));
    }
    const gt_vector_outputs outputs = {
        .observation = observation,
        .observation_count = GT_COUNT(observation),
        .reward = reward,
        .terminated = has_failed,
    };
    gt_write_outputs(block, first, outputs);
}

static void step(gt_task_block *block) {
    gt_step_vectors(block, step_vector);
}

static const float OBSERVATION_BOUNDS[][2] = {
    {-4.8F, 4.8F}, {-INFINITY, INFINITY}, {-0.41887903F, 0.41887903F}, {-INFINITY, INFINITY}};

const gt_task GT_THIS_BUILD(gt_cartpole) = {
    .id = "CartPole-v1",
    /* It pushes the cart in the direction in which the pole is about to lean. */
    .heuristic = " if 3 * pole_angle + pole_angular_velocity > 0: return 1\n return 0\n",
    .arguments = ARGUMENTS,
    .observation_bounds = OBSERVATION_BOUNDS,
    .max_episode_steps = 500,
    .state_size = sizeof(cartpole_state),
    .reset = reset,
    .step = step,
};
