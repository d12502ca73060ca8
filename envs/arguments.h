/* The keyword arguments in a full task id, for a native task. Each takes max_episode_steps. */
#ifndef GT_ENVS_ARGUMENTS_H
#define GT_ENVS_ARGUMENTS_H

#include "envs/task.h"

#include <glasstree/status.h>

typedef struct {
    double values[GT_MAX_TASK_ARGUMENTS]; /* in the order of task->arguments */
    int max_episode_steps;
} gt_task_arguments;

/* Refuses an argument or a value in `id` that the native task does not take. Gymnasium may still
 * run it. */
gt_status gt_task_arguments_read(const gt_task *task, const char *id, gt_task_arguments *arguments,
                                 gt_error *error);

#endif
