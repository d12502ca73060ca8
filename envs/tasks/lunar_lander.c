/* The heuristics of LunarLander-v3 and LunarLanderContinuous-v3. Their physics is Box2D's, so the
 * tasks themselves run only in Gymnasium. */
#include "envs/task.h"

/* The controller that ships with Gymnasium. It leans towards the pad, and hovers higher when it is
 * further away. On the ground, it only brakes the fall. */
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

const gt_task GT_THIS_BUILD(gt_lunar_lander) = {
    .id = "LunarLander-v3",
    .heuristic = TURN_AND_LIFT " if lift > turn and lift > -turn and lift > 0.05: return 2\n"
                               " if turn < -0.05: return 3\n"
                               " if turn > 0.05: return 1\n"
                               " return 0\n",
};

const gt_task GT_THIS_BUILD(gt_lunar_lander_continuous) = {
    .id = "LunarLanderContinuous-v3",
    .heuristic = TURN_AND_LIFT
    " return (min(max(20 * lift - 1, -1), 1), min(max(-20 * turn, -1), 1))\n",
};
