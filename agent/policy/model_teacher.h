/* A model as a teacher. */
#ifndef GT_POLICY_MODEL_TEACHER_H
#define GT_POLICY_MODEL_TEACHER_H

#include "policy/model.h"

#include <glasstree/teacher.h>

/* Fills `def` with a copy of the model, in its own reading. */
gt_status gt_model_define_teacher(const gt_model *model, gt_teacher_def *def, gt_error *error);

#endif
