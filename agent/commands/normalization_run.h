/* The CDT paper's normalisation: fixed, from the states that a trained policy visits. */
#ifndef GT_COMMANDS_NORMALIZATION_RUN_H
#define GT_COMMANDS_NORMALIZATION_RUN_H

#include "train/checkpoint.h"

/* Trains a policy with the task's defaults on at most half of the steps, and sets the
 * normalisation of `model` from its episodes. Enters the steps in `ledger`. */
gt_status gt_normalization_run(gt_env *env, const gt_settings *settings, gt_monitor *monitor,
                               gt_model *model, gt_run_totals *ledger, gt_error *error);

#endif
