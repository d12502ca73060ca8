/* LunarLander-v3 and its continuous twin. Their physics is Box2D's, so they run in Gymnasium only.
 */
#include "envs/task.h"

#include <math.h>

enum { X, Y, X_VELOCITY, Y_VELOCITY, ANGLE, SPIN, LEFT_LEG, RIGHT_LEG };
enum { NOTHING, LEFT_ENGINE, MAIN_ENGINE, RIGHT_ENGINE };

/* The controller that ships with Gymnasium, in its precision: lean towards the pad, and hover the
 * higher the further off it is. On the ground, only brake the fall. */
static int heuristic(const float *s) {
    const float dead_band = 0.05F;
    const bool grounded = s[LEFT_LEG] != 0 || s[RIGHT_LEG] != 0;
    const float lean = fminf(0.4F, fmaxf(-0.4F, 0.5F * s[X] + s[X_VELOCITY]));
    const float turn = grounded ? 0 : 0.5F * (lean - s[ANGLE]) - s[SPIN];
    const float lift = (grounded ? 0 : 0.5F * (0.55F * fabsf(s[X]) - s[Y])) - 0.5F * s[Y_VELOCITY];
    if (lift > fabsf(turn) && lift > dead_band) {
        return MAIN_ENGINE;
    }
    return turn < -dead_band ? RIGHT_ENGINE : turn > dead_band ? LEFT_ENGINE : NOTHING;
}

#define TURN_AND_LIFT                                                                              \
    " if left_leg + right_leg > 0.5:\n"                                                            \
    "  turn = 0\n"                                                                                 \
    "  lift = -0.5 * y_velocity\n"                                                                 \
    " else:\n"                                                                                     \
    "  lean = 0.5 * x + x_velocity\n"                                                              \
    "  if lean > 0.4: lean = 0.4\n"                                                                \
    "  elif lean < -0.4: lean = -0.4\n"                                                            \
    "  turn = 0.5 * lean - 0.5 * angle - angular_velocity\n"                                       \
    "  if x > 0: lift = 0.275 * x - 0.5 * y - 0.5 * y_velocity\n"                                  \
    "  else: lift = -0.275 * x - 0.5 * y - 0.5 * y_velocity\n"

const gt_task gt_lunar_lander = {
    .id = "LunarLander-v3",
    .heuristic = heuristic,
    .rules = TURN_AND_LIFT " if lift > turn and lift > -turn and lift > 0.05: return 2\n"
                           " if turn < -0.05: return 3\n"
                           " if turn > 0.05: return 1\n"
                           " return 0\n",
};

const gt_task gt_lunar_lander_continuous = {
    .id = "LunarLanderContinuous-v3",
    .rules =
        TURN_AND_LIFT " return (min(max(20 * lift - 1, -1), 1), min(max(-20 * turn, -1), 1))\n",
};
