/* Builds and inspects full task ids. A full id says everything that is needed to make the
 * environment, as in module:Env-v0?name=value&@module:wrapper. Names and values are
 * percent-encoded, so only an id that imports code contains a colon. An environment that a Python
 * program passed in has its class in angle brackets, as in <Oven>. */
#ifndef GT_CONFIG_TASK_ID_H
#define GT_CONFIG_TASK_ID_H

#include "config/settings.h"

/* Appends `id` to `full`, with the arguments, the wrappers and the step limit of `settings`. */
gt_status gt_task_id_build(const char *id, const gt_env_settings *settings, gt_text *full,
                           gt_error *error);

/* Returns whether `id` is the task `plain`, with any arguments but no wrapper.
 * LunarLander-v3?continuous=True is LunarLanderContinuous-v3. */
bool gt_task_id_is(const char *id, const char *plain);

/* Returns whether two ids are of one task, whatever their modules, arguments and wrappers. */
bool gt_task_ids_share_task(const char *first, const char *second);

/* Appends `id` without the arguments of those names. */
void gt_task_id_without(const char *id, const char *const *names, int count, gt_text *rest);

/* Returns the max_episode_steps in `id`, or 0 if it has none. */
int gt_task_id_step_limit(const char *id);

bool gt_task_argument_name_is_valid(const char *name);

/* Appends the module and the wrappers that `id` imports, each followed by a comma. */
void gt_task_id_imports(const char *id, gt_text *list);

/* Implements gt_model_task() for a model whose task is `model_id`, which may be NULL. */
gt_status gt_task_id_choose(const char *model_id, const gt_options *options, const char **id,
                            gt_error *error);

#endif
