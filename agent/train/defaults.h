/* Settings that depend on the task, the preset and the kind of policy. */
#ifndef GT_TRAIN_DEFAULTS_H
#define GT_TRAIN_DEFAULTS_H

#include "base/settings.h"

/* Sets what the table has for this run, wherever the user has not. `task` may be NULL. */
gt_status gt_defaults_apply(gt_options *options, gt_command command, const char *task,
                            gt_error *error);

#endif
