/* The tasks that glasstree has code for. One file describes each. */
#ifndef GT_ENVS_TASK_H
#define GT_ENVS_TASK_H

#include "env/spaces.h"
#include "envs/numpy_random.h"

#include <glasstree/env.h>

enum { GT_STATE_SIZE = 8 };

typedef struct {
    const char *id;
    const char *heuristic; /* as rules: the body of `def policy`. May be NULL */

    /* The native version, where there is one. state: [GT_STATE_SIZE] */
    int time_limit;
    void (*reset)(double *state, gt_numpy_random *random, float *observation);
    /* Returns whether the episode is terminated. */
    bool (*step)(double *state, float action, float *observation, double *reward);
} gt_task;

extern const gt_task gt_cartpole, gt_mountain_car, gt_acrobot, gt_pendulum,
    gt_mountain_car_continuous, gt_lunar_lander, gt_lunar_lander_continuous;

/* NULL for any other id. */
const gt_task *gt_task_find(const char *id);

/* Fills `def` with the task's native version, apart from its names. */
void gt_native_define(const gt_task *task, gt_env_def *def);

/* Refuses a task that has no native version, and names those that have. */
gt_status gt_native_refuse(const char *id, gt_error *error);

#endif
