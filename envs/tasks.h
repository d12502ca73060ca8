/* The list of built-in tasks. */
#ifndef GT_ENVS_TASKS_H
#define GT_ENVS_TASKS_H

#include "envs/task.h"

#include <glasstree/status.h>

/* The built-in task that `id` names, with any arguments but no wrapper, or NULL. */
const gt_task *gt_task_find(const char *id, gt_instruction_set instruction_set);

/* The error for an id that has no native implementation. It suggests those that have one. */
gt_status gt_task_refuse_native(const char *id, gt_error *error);

#endif
