/* A teacher that runs in Python: a user's code, a Stable-Baselines3 agent or an ONNX file. */
#ifndef GT_BRIDGE_TEACHER_H
#define GT_BRIDGE_TEACHER_H

#include "config/settings.h"
#include "env/spaces.h"

#include <glasstree/teacher.h>

/* Starts a private server that loads the teacher for that task, and fills `def`. Its `destroy`
 * stops the server. */
gt_status gt_bridge_define_teacher(const gt_teacher_settings *settings, const char *task_id,
                                   const gt_spaces *spaces, const gt_bridge_settings *bridge,
                                   gt_progress_listener listener, gt_teacher_def *def,
                                   gt_error *error);

#endif
