/* Runs a Gymnasium task as a vectorized environment, through one or more Python servers. */
#ifndef GT_BRIDGE_CLIENT_H
#define GT_BRIDGE_CLIENT_H

#include "config/settings.h"

#include <glasstree/env.h>

/* Starts private servers, or connects to those that `settings` lists, and fills `def` from their
 * description of the task. Its `destroy` disconnects, and stops the private servers. */
gt_status gt_bridge_define(const char *id, const gt_bridge_settings *settings,
                           gt_progress_listener listener, gt_env_def *def, gt_error *error);

#endif
