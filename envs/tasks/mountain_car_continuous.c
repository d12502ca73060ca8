/* MountainCarContinuous-v0: the mountain car with a throttle, whose square is its cost. Gymnasium
 * rounds the state to float32 at every step, so most of the arithmetic here is in floats. */
#include "envs/task_simd.h"

enum { GOAL_VELOCITY };
static const gt_task_argument ARGUMENTS[] = {
    [GOAL_VELOCITY] = {.name = "goal_velocity", .above = -1e3, .below = 1e3},
    {0},
};

typedef struct {
    gt_lane_doubles position, velocity;
} car_state;

static const double MIN_POSITION = -1.2F;
static const double MAX_POSITION = 0.6F;
static const double GOAL_POSITION = 0.45F;
static const double MAX_SPEED = 0.07F;
static const double POWER = 0.0015F;
static const double GRAVITY = 0.0025;
static const double GOAL_REWARD = 100;
static const double THROTTLE_COST = 0.1;

static void reset(gt_task_block *block, int lane) {
    car_state *state = block->state;
    state->position[lane] = gt_numpy_uniform(&block->random[lane], -0.6, -0.4);
    state->velocity[lane] = 0;
    float *observation = gt_lane_observation(block, lane);
    observation[0] = (float)state->position[lane];
    observation[1] = 0;
}

static inline void step_vector(gt_task_block *block, int first) {
    car_state *state = block->state;
    doubles position = doubles_round_to_float(doubles_load(&state->position[first]));
    doubles velocity = doubles_load(&state->velocity[first]);

    const doubles phase = doubles_round_to_float(3 * position);
    const doubles slope = doubles_round_to_float(GRAVITY * doubles_sincos(phase).cosine);
    const doubles throttle = gt_read_actions(block, first);
    const doubles push = doubles_round_to_float(doubles_clamp(throttle, -1, 1) * POWER);
    const doubles acceleration = doubles_round_to_float(push - slope);
    velocity =
        doubles_clamp(doubles_round_to_float(velocity + acceleration), -MAX_SPEED, MAX_SPEED);
    position =
        doubles_clamp(doubles_round_to_float(position + velocity), MIN_POSITION, MAX_POSITION);
    const double_bits hits_wall = (double_bits)((position == MIN_POSITION) & (velocity < 0));
    velocity = doubles_select(hits_wall, doubles_all(0), velocity);

    doubles_store(&state->position[first], position);
    doubles_store(&state->velocity[first], velocity);
    const double goal_velocity = (float)block->arguments[GOAL_VELOCITY];
    const double_bits reached_goal =
        (double_bits)((position >= GOAL_POSITION) & (velocity >= goal_velocity));
    const doubles observation[] = {position, velocity};
    const gt_vector_outputs outputs = {
        .observation = observation,
        .observation_count = GT_COUNT(observation),
        .reward = doubles_select(reached_goal, doubles_all(GOAL_REWARD), doubles_all(0)) -
                  THROTTLE_COST * throttle * throttle,
        .terminated = reached_goal,
    };
    gt_write_outputs(block, first, outputs);
}

static void step(gt_task_block *block) {
    gt_step_vectors(block, step_vector);
}

static const float OBSERVATION_BOUNDS[][2] = {{-1.2F, 0.6F}, {-0.07F, 0.07F}};

const gt_task GT_THIS_BUILD(gt_mountain_car_continuous) = {
    .id = "MountainCarContinuous-v0",
    /* It gives full throttle in the direction in which the car moves. */
    .heuristic = " if velocity > 0: return (1,)\n return (-1,)\n",
    .arguments = ARGUMENTS,
    .observation_bounds = OBSERVATION_BOUNDS,
    .max_episode_steps = 999,
    .state_size = sizeof(car_state),
    .reset = reset,
    .step = step,
};
