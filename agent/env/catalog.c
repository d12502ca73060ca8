#include "env/catalog.h"

#include <math.h>
#include <string.h>

// clang-format off
/* These macros fill fields of a gt_spaces. BOUNDS serves actions of up to six dimensions. */
#define NAMES(...) ((const char *const[]){__VA_ARGS__})
#define OBSERVATIONS(...) \
    .observation_names = NAMES(__VA_ARGS__), .observation_count = GT_COUNT(NAMES(__VA_ARGS__))
#define ACTIONS(...) \
    .action_names = NAMES(__VA_ARGS__), .action_count = GT_COUNT(NAMES(__VA_ARGS__))
#define SIX_TIMES(value) ((const float[]){value, value, value, value, value, value})
#define BOUNDS(max) .continuous = true, .low = SIX_TIMES(-(max)), .high = SIX_TIMES(max)
#define LANDER_OBSERVATIONS \
    OBSERVATIONS("x", "y", "x_velocity", "y_velocity", "angle", "angular_velocity", "left_leg", \
                 "right_leg")
#define WALKER_SPACES \
    OBSERVATIONS("hull_angle", "hull_angular_velocity", "x_velocity", "y_velocity", "hip1_angle", \
                 "hip1_speed", "knee1_angle", "knee1_speed", "leg1_contact", "hip2_angle", \
                 "hip2_speed", "knee2_angle", "knee2_speed", "leg2_contact", "lidar0", "lidar1", \
                 "lidar2", "lidar3", "lidar4", "lidar5", "lidar6", "lidar7", "lidar8", "lidar9"), \
    ACTIONS("hip1_motor", "knee1_motor", "hip2_motor", "knee2_motor"), BOUNDS(1)
// clang-format on

static const gt_known_task TASKS[] = {
    {.id = "CartPole-v1",
     .spaces = {OBSERVATIONS("cart_position", "cart_velocity", "pole_angle",
                             "pole_angular_velocity"),
                ACTIONS("push left", "push right")},
     .solved = 475},
    {.id = "MountainCar-v0",
     .spaces = {OBSERVATIONS("position", "velocity"), ACTIONS("push left", "coast", "push right")},
     .solved = -110},
    {.id = "Acrobot-v1",
     .spaces = {OBSERVATIONS("cos_theta1", "sin_theta1", "cos_theta2", "sin_theta2",
                             "angular_velocity1", "angular_velocity2"),
                ACTIONS("torque -1", "no torque", "torque +1")},
     .solved = -100},
    {.id = "LunarLander-v3",
     .spaces = {LANDER_OBSERVATIONS,
                ACTIONS("do nothing", "fire left engine", "fire main engine", "fire right engine")},
     .solved = 200},
    {.id = "LunarLanderContinuous-v3",
     .spaces = {LANDER_OBSERVATIONS, ACTIONS("main_engine", "side_engines"), BOUNDS(1)},
     .solved = 200},
    {.id = "Pendulum-v1",
     .spaces = {OBSERVATIONS("cos_angle", "sin_angle", "angular_velocity"), ACTIONS("torque"),
                BOUNDS(2)},
     .solved = NAN},
    {.id = "MountainCarContinuous-v0",
     .spaces = {OBSERVATIONS("position", "velocity"), ACTIONS("throttle"), BOUNDS(1)},
     .solved = 90},
    {.id = "FrozenLake-v1",
     .spaces = {OBSERVATIONS("cell"), ACTIONS("left", "down", "right", "up")},
     .solved = 0.7},
    {.id = "Blackjack-v1",
     .spaces = {OBSERVATIONS("player_sum", "dealer_card", "usable_ace"), ACTIONS("stick", "hit")},
     .solved = NAN},
    {.id = "FrozenLake8x8-v1",
     .spaces = {OBSERVATIONS("cell"), ACTIONS("left", "down", "right", "up")},
     .solved = 0.85},
    {.id = "CliffWalking-v1",
     .spaces = {OBSERVATIONS("cell"), ACTIONS("up", "right", "down", "left")},
     .solved = NAN},
    {.id = "Taxi-v4",
     .spaces = {OBSERVATIONS("situation"),
                ACTIONS("south", "north", "east", "west", "pick up", "drop off")},
     .solved = 8},
    {.id = "BipedalWalker-v3", .spaces = {WALKER_SPACES}, .solved = 300},
    {.id = "BipedalWalkerHardcore-v3", .spaces = {WALKER_SPACES}, .solved = 300},
    {.id = "InvertedPendulum-v5",
     .spaces = {OBSERVATIONS("cart_position", "pole_angle", "cart_velocity",
                             "pole_angular_velocity"),
                ACTIONS("force"), BOUNDS(3)},
     .solved = 950},
    {.id = "InvertedDoublePendulum-v5",
     .spaces = {OBSERVATIONS("cart_position", "sin_lower_angle", "sin_upper_angle",
                             "cos_lower_angle", "cos_upper_angle", "cart_velocity",
                             "lower_angular_velocity", "upper_angular_velocity",
                             "constraint_force"),
                ACTIONS("force"), BOUNDS(1)},
     .solved = 9100},
    {.id = "Reacher-v5",
     .spaces = {OBSERVATIONS("cos_shoulder", "cos_elbow", "sin_shoulder", "sin_elbow", "target_x",
                             "target_y", "shoulder_angular_velocity", "elbow_angular_velocity",
                             "tip_minus_target_x", "tip_minus_target_y"),
                ACTIONS("shoulder_torque", "elbow_torque"), BOUNDS(1)},
     .solved = -3.75},
    {.id = "Swimmer-v5",
     .spaces = {OBSERVATIONS("tip_angle", "joint1_angle", "joint2_angle", "x_velocity",
                             "y_velocity", "tip_angular_velocity", "joint1_angular_velocity",
                             "joint2_angular_velocity"),
                ACTIONS("joint1_torque", "joint2_torque"), BOUNDS(1)},
     .solved = 360},
    {.id = "Hopper-v5",
     .spaces = {OBSERVATIONS("height", "torso_angle", "thigh_angle", "leg_angle", "foot_angle",
                             "x_velocity", "z_velocity", "torso_angular_velocity",
                             "thigh_angular_velocity", "leg_angular_velocity",
                             "foot_angular_velocity"),
                ACTIONS("thigh_torque", "leg_torque", "foot_torque"), BOUNDS(1)},
     .solved = 3800},
    {.id = "Walker2d-v5",
     .spaces = {OBSERVATIONS("height", "torso_angle", "right_thigh_angle", "right_leg_angle",
                             "right_foot_angle", "left_thigh_angle", "left_leg_angle",
                             "left_foot_angle", "x_velocity", "z_velocity",
                             "torso_angular_velocity", "right_thigh_angular_velocity",
                             "right_leg_angular_velocity", "right_foot_angular_velocity",
                             "left_thigh_angular_velocity", "left_leg_angular_velocity",
                             "left_foot_angular_velocity"),
                ACTIONS("right_thigh_torque", "right_leg_torque", "right_foot_torque",
                        "left_thigh_torque", "left_leg_torque", "left_foot_torque"),
                BOUNDS(1)},
     .solved = NAN},
    {.id = "HalfCheetah-v5",
     .spaces = {OBSERVATIONS("height", "torso_angle", "back_thigh_angle", "back_shin_angle",
                             "back_foot_angle", "front_thigh_angle", "front_shin_angle",
                             "front_foot_angle", "x_velocity", "z_velocity",
                             "torso_angular_velocity", "back_thigh_angular_velocity",
                             "back_shin_angular_velocity", "back_foot_angular_velocity",
                             "front_thigh_angular_velocity", "front_shin_angular_velocity",
                             "front_foot_angular_velocity"),
                ACTIONS("back_thigh_torque", "back_shin_torque", "back_foot_torque",
                        "front_thigh_torque", "front_shin_torque", "front_foot_torque"),
                BOUNDS(1)},
     .solved = 4800},
};

const gt_known_task *gt_catalog_at(int index) {
    return index < GT_COUNT(TASKS) ? &TASKS[index] : NULL;
}

static const gt_known_task *find_task(const char *id) {
    if (!id) {
        return NULL;
    }
    for (int index = 0; index < GT_COUNT(TASKS); index++) {
        if (strcmp(TASKS[index].id, id) == 0) {
            return &TASKS[index];
        }
    }
    return NULL;
}

const gt_spaces *gt_catalog_find(const char *id) {
    const gt_known_task *task = find_task(id);
    return task ? &task->spaces : NULL;
}

double gt_catalog_reward_threshold(const char *id) {
    const gt_known_task *task = find_task(id);
    return task ? task->solved : NAN;
}
