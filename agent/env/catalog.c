#include "env/catalog.h"

#include <math.h>
#include <string.h>

// clang-format off
/* These macros fill fields of a gt_spaces. BOUNDS serves actions of one or two dimensions. */
#define NAMES(...) ((const char *const[]){__VA_ARGS__})
#define OBSERVATIONS(...) \
    .observation_names = NAMES(__VA_ARGS__), .observation_count = GT_COUNT(NAMES(__VA_ARGS__))
#define ACTIONS(...) \
    .action_names = NAMES(__VA_ARGS__), .action_count = GT_COUNT(NAMES(__VA_ARGS__))
#define BOUNDS(max) \
    .continuous = true, .low = (const float[]){-(max), -(max)}, .high = (const float[]){max, max}
#define LANDER_OBSERVATIONS \
    OBSERVATIONS("x", "y", "x_velocity", "y_velocity", "angle", "angular_velocity", "left_leg", \
                 "right_leg")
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
