/* Defaults that are computed from a task's traits. Rows of defaults.c name these functions, each of
 * which adds pairs such as "gamma=0.95" to `pairs`, or none. */
#ifndef GT_CONFIG_COMPUTED_DEFAULTS_H
#define GT_CONFIG_COMPUTED_DEFAULTS_H

#include "base/text.h"
#include "config/task_traits.h"

/* Continuous actions are linear in a CDT's features, so each needs one to be independent. A few
 * actions get one more, for the gates. */
int gt_default_feature_count(int continuous_actions);

void gt_default_trained_cdt(const gt_task_traits *task, gt_text *pairs);
void gt_default_distilled_cdt(const gt_task_traits *task, gt_text *pairs);
void gt_default_trained_sdt(const gt_task_traits *task, gt_text *pairs);
void gt_default_short_horizon(const gt_task_traits *task, gt_text *pairs);
void gt_default_small_critic(const gt_task_traits *task, gt_text *pairs);
void gt_default_native_refits(const gt_task_traits *task, gt_text *pairs);
void gt_default_native_search(const gt_task_traits *task, gt_text *pairs);

#endif
