/* A task, a teacher and a table as a learner sees them: as job_inputs.h
 * describes. A wide task or teacher lives in the arena, and is not to be closed. */
#ifndef GT_TRAIN_WIDE_TASK_H
#define GT_TRAIN_WIDE_TASK_H

#include "data/demos.h"
#include "env/env.h"
#include "env/teacher.h"
#include "train/job_inputs.h"

/* If `env` approximates a real task, so does the wide one. A step fails in a state where a
 * definition is not finite. */
gt_status gt_env_to_wide(const gt_env *env, const gt_job_inputs *inputs, gt_arena *arena,
                         gt_env **wide, gt_error *error);

/* The teacher itself sees only the task's own observations, and all of them. */
gt_status gt_teacher_to_wide(const gt_teacher *teacher, const gt_spaces *spaces, int wide_inputs,
                             gt_arena *arena, const gt_teacher **wide, gt_error *error);

/* Widens the samples of a table that has just been read, with their spaces and their ranges. */
gt_status gt_demos_widen(gt_demos *demos, const gt_job_inputs *inputs, gt_error *error);

#endif
