/* Playing episodes while a teacher says what it would do. */
#ifndef GT_ROLLOUT_DEMONSTRATE_H
#define GT_ROLLOUT_DEMONSTRATE_H

#include "data/samples.h"
#include "env/teacher.h"
#include "rollout/play.h"

typedef struct {
    const gt_env *env;
    const gt_teacher *teacher;
    const gt_model *driver; /* acts in the teacher's place, as in DAgger; may be NULL */
    gt_monitor *monitor;
    double noise; /* the chance that a random action is taken instead */
} gt_demonstration;

/* An empty store that has room for the teacher's scores. */
gt_samples gt_samples_for(const gt_env *env, const gt_teacher *teacher);

/* Plays those episodes, and adds every step to `samples` unless that is NULL. Counts episodes on
 * the monitor. */
gt_status gt_demonstrate(const gt_demonstration *show, int64_t first_seed, int episodes,
                         gt_samples *samples, gt_score *score, gt_error *error);

/* Adds whole episodes, ten or more, until `samples` has grown by about `steps`. Counts steps on the
 * monitor. */
gt_status gt_demonstrate_steps(const gt_demonstration *show, int64_t first_seed, int64_t steps,
                               gt_samples *samples, gt_score *total, gt_error *error);

#endif
