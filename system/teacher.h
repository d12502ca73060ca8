/* The kinds of names that gt_teacher_open() takes. */
#ifndef GT_SYSTEM_TEACHER_H
#define GT_SYSTEM_TEACHER_H

#include <stdbool.h>

bool gt_names_sb3_agent(const char *name);

/* Whether it names a teacher of any kind but a model's file or folder. */
bool gt_names_teacher(const char *name);

#endif
