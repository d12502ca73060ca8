/* MountainCar-v0: Moore's car, which is too weak to climb the hill without swinging. */
#include "base/floats.h"
#include "envs/task.h"

typedef struct {
    gt_lane_doubles position, velocity;
} car_state;

static const double MIN_POSITION = -1.2;
static const double MAX_POSITION = 0.6;
static const double GOAL_POSITION = 0.5;
static const double MAX_SPEED = 0.07;
static const double FORCE = 0.001;
static const double GRAVITY = 0.0025;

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
    const double slope = GRAVITY * cos(3 * state->position[lane]);
    const double acceleration = (*gt_lane_action(block, lane) - 1) * FORCE - slope;
    double velocity = gt_clamp(state->velocity[lane] + acceleration, -MAX_SPEED, MAX_SPEED);
    const double position = gt_clamp(state->position[lane] + velocity, MIN_POSITION, MAX_POSITION);
    if (position == MIN_POSITION && velocity < 0) {
        velocity = 0;
    }
    set_state(block, lane, position, velocity);
    block->terminated[lane] = position >= GOAL_POSITION && velocity >= 0;
    block->rewards[lane] = -1;
}

static void step(gt_task_block *block) {
    gt_step_running_lanes(block, step_lane);
}

const gt_task GT_THIS_BUILD(gt_mountain_car) = {
    .id = "MountainCar-v0",
    /* It pushes in the direction in which the car moves. */
    .heuristic = " if velocity > 0: return 2\n return 0\n",
    .max_episode_steps = 200,
    .state_size = sizeof(car_state),
    .reset = reset,
    .step = step,
};
