/* Collects the observations that a model is explained or drawn on, from a table or by playing. */
#ifndef GT_EXPLAIN_COLLECT_H
#define GT_EXPLAIN_COLLECT_H

#include "data/samples.h"
#include "env/env.h"
#include "env/teacher.h"
#include "policy/model.h"

/* Adds each row of the table at `path`. An episode starts where the column "episode" changes. */
gt_status gt_samples_read(gt_samples *samples, const char *path, const gt_spaces *spaces,
                          const gt_table_settings *settings, gt_text *notes, gt_error *error);

/* Adds every step of the episodes that the model plays in that inference mode. */
gt_status gt_samples_play(gt_samples *samples, const gt_model *model, gt_mode mode,
                          const gt_env *env, int64_t first_seed, int episodes, gt_monitor *monitor,
                          gt_error *error);

/* Adds every step of the episodes that the teacher plays. */
gt_status gt_samples_play_teacher(gt_samples *samples, const gt_teacher *teacher, const gt_env *env,
                                  int64_t first_seed, int episodes, gt_monitor *monitor,
                                  gt_error *error);

#endif
