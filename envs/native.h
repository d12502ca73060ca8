/* Runs a native task as a vectorized environment, with a time limit and automatic resets. */
#ifndef GT_ENVS_NATIVE_H
#define GT_ENVS_NATIVE_H

#include "env/spaces.h"
#include "envs/arguments.h"

#include <glasstree/env.h>

/* Fills `def`, apart from the names of the observations and the actions. `def` points to `id`
 * and to the bounds in `spaces`, and its `destroy` frees what this allocates. */
gt_status gt_native_define(const gt_task *task, const char *id, const gt_task_arguments *arguments,
                           const gt_spaces *spaces, gt_env_def *def, gt_error *error);

#endif
