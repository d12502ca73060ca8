/* A task's full id holds all that makes it: module:Env-v0?name=value&@module:wrapper. In a name or
 * a value, % and two hex digits stand for a byte. So only an id that imports code has a colon. A
 * task that a Python program made has its class in angle brackets, as in <Oven>. */
#ifndef GT_CONFIG_TASK_ID_H
#define GT_CONFIG_TASK_ID_H

#include "config/settings.h"

/* Adds `id`, with the arguments, the limit and the wrappers of `settings`. */
gt_status gt_task_id_build(const char *id, const gt_env_settings *settings, gt_text *full,
                           gt_error *error);

/* Whether `id` is the task `plain`, with any arguments but no wrapper. */
bool gt_task_id_is(const char *id, const char *plain);

/* Adds its module and its wrappers, each followed by a comma. */
void gt_task_id_imports(const char *id, gt_text *list);

/* As gt_model_task(), for a model whose id is `own`, which may be NULL. */
gt_status gt_task_id_choose(const char *own, const gt_options *options, const char **id,
                            gt_error *error);

#endif
