/* Gymnasium's tasks, through one or more servers. */
#ifndef GT_BRIDGE_CLIENT_H
#define GT_BRIDGE_CLIENT_H

#include "config/settings.h"

#include <glasstree/env.h>

/* Starts or reaches the servers, and fills `def` apart from its names. Its `destroy` ends them. */
gt_status gt_bridge_define(const char *id, const gt_settings *settings, gt_env_def *def,
                           gt_error *error);

#endif
