/* A teacher from the inside. */
#ifndef GT_ENV_TEACHER_H
#define GT_ENV_TEACHER_H

#include "env/spaces.h"

#include <glasstree/teacher.h>

struct gt_teacher {
    gt_arena arena;
    gt_teacher_def def;
    const struct gt_model *model; /* that acts as it does, to explain it by; may be NULL */
};

/* Asks, and fails on an action outside `spaces` or a score that is not finite. */
gt_status gt_teacher_ask(const gt_teacher *teacher, const gt_spaces *spaces,
                         const float *observations, int count, float *actions, float *scores,
                         gt_error *error);

#endif
