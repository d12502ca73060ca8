/* A model as a teacher, so that it can be imitated or explained as any other. */
#ifndef GT_POLICY_MODEL_TEACHER_H
#define GT_POLICY_MODEL_TEACHER_H

#include "env/teacher.h"
#include "policy/model.h"

/* A teacher that acts as a copy of the model does, in its own inference mode. */
gt_status gt_model_as_teacher(const gt_model *model, const char *name, gt_teacher **teacher,
                              gt_error *error);

#endif
