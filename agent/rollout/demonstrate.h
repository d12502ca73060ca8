/* Playing episodes while a teacher labels each state with the action that it would take. */
#ifndef GT_ROLLOUT_DEMONSTRATE_H
#define GT_ROLLOUT_DEMONSTRATE_H

#include "data/samples.h"
#include "env/teacher.h"
#include "rollout/play.h"

typedef struct {
    const gt_env *env;
    const gt_teacher *teacher;
    const gt_model *student; /* acts in the teacher's place, as in DAgger; may be NULL */
    gt_monitor *monitor;
    double noise; /* the probability that a random action is taken instead */
} gt_demonstration;

/* No samples yet, but wide enough for the teacher's scores or its continuous actions. */
gt_samples gt_samples_for(const gt_env *env, const gt_teacher *teacher);

/* Plays those episodes, and adds every step to `samples` unless that is NULL. Counts episodes on
 * the monitor. */
gt_status gt_demonstrate(const gt_demonstration *demonstration, int64_t first_seed, int episodes,
                         gt_samples *samples, gt_score *score, gt_error *error);

/* Plays the plan's episodes with the teacher's own actions, and counts them on its monitor. */
gt_status gt_score_teacher(const gt_teacher *teacher, const gt_env *env,
                           const gt_episode_plan *plan, gt_score *score, gt_error *error);

/* Adds whole episodes, ten or more, until `samples` has grown by at least `steps`. Counts steps on
 * the monitor. */
gt_status gt_demonstrate_steps(const gt_demonstration *demonstration, int64_t first_seed,
                               int64_t steps, gt_samples *samples, gt_score *score,
                               gt_error *error);

#endif
