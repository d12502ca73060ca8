/* MountainCarContinuous-v0: the mountain car with a throttle, whose square is its cost. Gymnasium
 * rounds the state to float32 at every step, so most of the arithmetic here is in floats. */
#include "base/floats.h"
#include "envs/task.h"

typedef struct {
    gt_lane_doubles position, velocity;
} car_state;

static const float MIN_POSITION = -1.2F;
static const float MAX_POSITION = 0.6F;
static const float GOAL_POSITION = 0.45F;
static const float MAX_SPEED = 0.07F;
static const float POWER = 0.0015F;
static const double GRAVITY = 0.0025;
static const double GOAL_REWARD = 100;
static const double THROTTLE_COST = 0.1;

static void set_state(gt_task_block *block, int lane, double position, double velocity) {
    car_state *state = block->state;
    float *observation = gt_lane_observation(block, lane);
    state->position[lane] = position;
    state->velocity[lane] = velocity;
    observation[0] = (float)position;
    observation[1] = (float)velocity;
}

static void reset(gt_task_block *block, int lane) {
    set_state(block, lane, gt_numpy_uniform(&block->random[lane], -0.6, -0.4), 0);
}

static void step_lane(gt_task_block *block, int lane) {
    const car_state *state = block->state;
    float position = (float)state->position[lane];
    float velocity = (float)state->velocity[lane];
    const float slope = (float)(GRAVITY * cos((double)(3 * position)));
    const float throttle = *gt_lane_action(block, lane);
    const float acceleration = (float)gt_clamp(throttle, -1, 1) * POWER - slope;
    velocity = (float)gt_clamp(velocity + acceleration, -MAX_SPEED, MAX_SPEED);
    position = (float)gt_clamp(position + velocity, MIN_POSITION, MAX_POSITION);
    if (position == MIN_POSITION && velocity < 0) {
        velocity = 0;
    }
    set_state(block, lane, position, velocity);

    const bool reached_goal = position >= GOAL_POSITION && velocity >= 0;
    block->terminated[lane] = reached_goal;
    block->rewards[lane] = (reached_goal ? GOAL_REWARD : 0) - THROTTLE_COST * throttle * throttle;
}

static void step(gt_task_block *block) {
    gt_step_running_lanes(block, step_lane);
}

const gt_task GT_THIS_BUILD(gt_mountain_car_continuous) = {
    .id = "MountainCarContinuous-v0",
    /* It gives full throttle in the direction in which the car moves. */
    .heuristic = " if velocity > 0: return (1,)\n return (-1,)\n",
    .max_episode_steps = 999,
    .state_size = sizeof(car_state),
    .reset = reset,
    .step = step,
};
