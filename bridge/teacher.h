/* A teacher that lives in Python. */
#ifndef GT_BRIDGE_TEACHER_H
#define GT_BRIDGE_TEACHER_H

#include "config/settings.h"
#include "env/spaces.h"

#include <glasstree/teacher.h>

/* Starts a private server that holds the teacher `name`, and fills `def`. */
gt_status gt_bridge_define_teacher(const char *name, const char *task, const gt_spaces *spaces,
                                   const gt_settings *settings, gt_teacher_def *def,
                                   gt_error *error);

#endif
