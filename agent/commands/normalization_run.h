/* The CDT paper's normalisation, --normalize fixed: the mean and standard deviation of the states
 * that a trained policy visits. */
#ifndef GT_COMMANDS_NORMALIZATION_RUN_H
#define GT_COMMANDS_NORMALIZATION_RUN_H

#include "train/ppo/checkpoint.h"

#include <glasstree/result.h>

/* The type of gt_train(). That command starts the normalisation run, so it passes itself in. */
typedef gt_status (*gt_train_function)(gt_env *env, const gt_options *options, gt_model **model,
                                       gt_result **result, gt_error *error);

/* Trains a policy with the task's defaults on at most half of the steps, and sets the
 * normalisation of `model` from its episodes. Records the steps in `totals`. */
gt_status gt_normalization_run(gt_train_function train, gt_env *env, const gt_settings *settings,
                               gt_monitor *monitor, gt_model *model, gt_run_totals *totals,
                               gt_error *error);

#endif
