/* The keyword arguments in a full task id, for a native task that takes some. */
#ifndef GT_ENVS_ARGUMENTS_H
#define GT_ENVS_ARGUMENTS_H

#include "envs/task.h"

typedef struct {
    double values[GT_MAX_TASK_ARGUMENTS]; /* in the order of task->arguments */
    int max_episode_steps;
} gt_task_arguments;

/* Returns false if `id` has an argument or a value that the native task does not take. Gymnasium
 * can then run it, or say what is wrong with it. */
bool gt_task_arguments_read(const gt_task *task, const char *id, gt_task_arguments *arguments);

#endif
