/* A short look at a task, before a run's settings are chosen. */
#ifndef GT_ROLLOUT_TASK_SURVEY_H
#define GT_ROLLOUT_TASK_SURVEY_H

#include "base/monitor.h"
#include "config/task_traits.h"
#include "env/env.h"

/* The traits that need no play. `env` may be NULL. */
gt_task_traits gt_task_describe(const gt_env *env);

/* Adds the others to `traits`, from a few episodes of random actions. It plays at most `max_steps`,
 * and never more than 8,000. The episodes are the same for every run, so that all the seeds of a
 * study get the same settings. */
gt_status gt_task_survey(const gt_env *env, int64_t max_steps, gt_monitor *monitor,
                         gt_task_traits *traits, gt_error *error);

#endif
