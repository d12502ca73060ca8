/* What a short look at a task shows, and so what its defaults may depend on. */
#ifndef GT_CONFIG_TASK_TRAITS_H
#define GT_CONFIG_TASK_TRAITS_H

#include <stdint.h>

enum {
    /* These follow from the backend and the spaces. */
    GT_TRAIT_NATIVE = 1 << 0,          /* It is built in, so its steps cost little. */
    GT_TRAIT_CONTINUOUS = 1 << 1,      /* Its actions are. */
    GT_TRAIT_SEVERAL_OUTPUTS = 1 << 2, /* A continuous action has more than one dimension. */
    GT_TRAIT_DISCRETE_INPUTS = 1 << 3, /* Every observation is discrete. */

    /* These follow from random play. */
    GT_TRAIT_ENDS_EARLY = 1 << 4, /* Most episodes terminate before any time limit. */
    GT_TRAIT_DENSE = 1 << 5,      /* The reward keeps changing while an action is held. */
    GT_TRAIT_SPARSE = 1 << 6,     /* It has neither of those, and no episode reaches a goal. */
    GT_TRAIT_SURVIVAL = 1 << 7,   /* Episodes end early, and each step earns a steady reward. */
    GT_TRAIT_ALIVE_BONUS =
        1 << 8, /* Episodes end early, and a dense reward is above 0 until then. */

    GT_TRAIT_COUNT = 9
};

typedef struct {
    const char *id; /* It is NULL without a task, and all else is then 0. */
    unsigned flags; /* GT_TRAIT_... */
    int inputs;
    int actions; /* It counts discrete actions, or the dimensions of a continuous action. */

    /* These are 0 unless the task was played. */
    int64_t steps;
    int terminations; /* of its episodes */
    double episode_length;
    double random_return;
} gt_task_traits;

#endif
