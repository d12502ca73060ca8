/* What a built-in task provides: a heuristic, a native implementation, or both. Each task has a
 * file of its own in tasks/, which is compiled for each instruction set, and a row in tasks.c.
 *
 * A native task implements only its physics. native.c adds the time limit, the seeding and the
 * automatic reset. It groups the slots (sub-environments) into blocks, with one slot in each lane,
 * and one call of `step` advances a whole block. */
#ifndef GT_ENVS_TASK_H
#define GT_ENVS_TASK_H

#include "base/instruction_set.h"
#include "envs/numpy_random.h"

#include <stdbool.h>
#include <stddef.h>

/* The slots in a block. It is a multiple of the width of every SIMD kernel. */
enum { GT_TASK_LANES = 16 };

/* One quantity of a task's state, for every lane of a block. A task's state is a struct of such
 * arrays, so that one SIMD load fetches a quantity for consecutive slots. */
typedef double gt_lane_doubles[GT_TASK_LANES];

typedef struct {
    /* The task's own struct. It starts as zeros, is aligned for any SIMD type, and has all
     * GT_TASK_LANES lanes even if `lane_count` is lower. */
    void *state;
    /* The lanes that have a slot. Only the last block may have fewer than GT_TASK_LANES. */
    int lane_count;
    /* Whether a lane is in an episode. A step must leave the observation of any other lane alone.
     * It may change that lane's state, which the next reset overwrites. */
    bool running[GT_TASK_LANES];
    /* Like np_random in Gymnasium, each is seeded before a reset and lasts for the episode. */
    gt_numpy_random random[GT_TASK_LANES];

    const double *arguments; /* the values of task->arguments */
    int action_width;
    int observation_count;
    const float *actions;           /* in:  [lane_count][action_width] */
    float *observations;            /* out: [lane_count][observation_count] */
    double *rewards;                /* out: [lane_count] */
    bool terminated[GT_TASK_LANES]; /* out */
} gt_task_block;

/* A keyword argument of Gymnasium's constructor. True and False count as 1 and 0. */
typedef struct {
    const char *name;
    double fallback;
    double above, below; /* a value must lie between these */
} gt_task_argument;

enum { GT_MAX_TASK_ARGUMENTS = 8 };

typedef struct {
    const char *id;
    /* A hand-written policy in the rules language, as the body of `def policy`. May be NULL. */
    const char *heuristic;

    /* The rest is the native implementation. It is all zero if the task has none. */
    /* Whether its episodes differ from Gymnasium's, which then has the last word on every score. */
    bool is_approximate;
    const gt_task_argument *arguments;    /* ended by one without a name; NULL if it takes none */
    const float (*observation_bounds)[2]; /* the low and the high of each */
    int max_episode_steps;
    size_t state_size; /* the bytes of one block's state */
    /* Starts an episode in one lane: sets all of its state, and writes its observation. */
    void (*reset)(gt_task_block *block, int lane);
    /* Applies the action of every running lane, and writes that lane's outputs. */
    void (*step)(gt_task_block *block);
} gt_task;

static inline const float *gt_lane_action(const gt_task_block *block, int lane) {
    return &block->actions[lane * block->action_width];
}

static inline float *gt_lane_observation(const gt_task_block *block, int lane) {
    return &block->observations[lane * block->observation_count];
}

/* The whole `step` of a task that is written for one lane at a time. The compiler inlines
 * `step_lane`, so there is no call for each lane. */
static inline void gt_step_running_lanes(gt_task_block *block,
                                         void (*step_lane)(gt_task_block *block, int lane)) {
    for (int lane = 0; lane < block->lane_count; lane++) {
        if (block->running[lane]) {
            step_lane(block, lane);
        }
    }
}

#endif
