/* LunarLander-v3. Its physics is Box2D's, so it runs in Gymnasium only. */
#include "envs/task.h"

static const char *const OBSERVATIONS[] = {
    "x", "y", "x_velocity", "y_velocity", "angle", "angular_velocity", "left_leg", "right_leg"};
static const char *const ACTIONS[] = {"do nothing", "fire left engine", "fire main engine",
                                      "fire right engine"};

const gt_task gt_lunar_lander = {
    .id = "LunarLander-v3",
    .spaces = {GT_COUNT(OBSERVATIONS), OBSERVATIONS, GT_COUNT(ACTIONS), 0, ACTIONS},
};
