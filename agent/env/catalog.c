#include "env/catalog.h"

#include <math.h>
#include <string.h>

#define NAMES(...) ((const char *const[]){__VA_ARGS__})
#define OBSERVES(...)                                                                              \
    .observation_names = NAMES(__VA_ARGS__), .observation_count = GT_COUNT(NAMES(__VA_ARGS__))
#define DOES(...) .action_names = NAMES(__VA_ARGS__), .action_count = GT_COUNT(NAMES(__VA_ARGS__))
#define WITHIN(bound)                                                                              \
    .continuous = true, .low = (const float[]){-(bound), -(bound)}, .high = (const float[]) {      \
        bound, bound                                                                               \
    }
#define LANDER                                                                                     \
    OBSERVES("x", "y", "x_velocity", "y_velocity", "angle", "angular_velocity", "left_leg",        \
             "right_leg")

static const gt_known_task TASKS[] = {
    {"CartPole-v1",
     {OBSERVES("cart_position", "cart_velocity", "pole_angle", "pole_angular_velocity"),
      DOES("push left", "push right")},
     475},
    {"MountainCar-v0",
     {OBSERVES("position", "velocity"), DOES("push left", "coast", "push right")},
     -110},
    {"Acrobot-v1",
     {OBSERVES("cos_theta1", "sin_theta1", "cos_theta2", "sin_theta2", "angular_velocity1",
               "angular_velocity2"),
      DOES("torque -1", "no torque", "torque +1")},
     -100},
    {"LunarLander-v3",
     {LANDER, DOES("do nothing", "fire left engine", "fire main engine", "fire right engine")},
     200},
    {"LunarLanderContinuous-v3", {LANDER, DOES("main_engine", "side_engines"), WITHIN(1)}, 200},
    {"Pendulum-v1",
     {OBSERVES("cos_angle", "sin_angle", "angular_velocity"), DOES("torque"), WITHIN(2)},
     NAN},
    {"MountainCarContinuous-v0",
     {OBSERVES("position", "velocity"), DOES("throttle"), WITHIN(1)},
     90},
    {"FrozenLake-v1", {OBSERVES("cell"), DOES("left", "down", "right", "up")}, 0.7},
    {"Blackjack-v1",
     {OBSERVES("player_sum", "dealer_card", "usable_ace"), DOES("stick", "hit")},
     NAN},
};

const gt_known_task *gt_catalog_at(int index) {
    return index < GT_COUNT(TASKS) ? &TASKS[index] : NULL;
}

static const gt_known_task *find(const char *id) {
    for (int index = 0; id && index < GT_COUNT(TASKS); index++) {
        if (strcmp(TASKS[index].id, id) == 0) {
            return &TASKS[index];
        }
    }
    return NULL;
}

const gt_spaces *gt_catalog_find(const char *id) {
    return find(id) ? &find(id)->spaces : NULL;
}

double gt_catalog_solved(const char *id) {
    return find(id) ? find(id)->solved : NAN;
}
