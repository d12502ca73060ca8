/* One of the policies of a comparison, which acts exactly as it does in `eval`. */
#ifndef GT_COMPARISON_PLAYER_H
#define GT_COMPARISON_PLAYER_H

#include "env/teacher.h"
#include "rollout/play.h"

typedef struct {
    const char *name;
    const gt_model *model;     /* NULL for a teacher */
    const gt_teacher *teacher; /* NULL for a model */
} gt_player;

/* Refuses a model that cannot act in the task. */
gt_status gt_player_check(const gt_player *player, const gt_env *env, gt_error *error);

/* Plays the plan's episodes, and counts them on its monitor. */
gt_status gt_player_score(const gt_player *player, const gt_env *env, const gt_episode_plan *plan,
                          gt_score *score, gt_error *error);

/* Gives the actions that the player would take at each step of another's episodes. It is shown each
 * episode in order, so that its memory follows. `first_seed` is that of the trace's first episode.
 * actions: [trace->step_count][action width] */
gt_status gt_player_follow(const gt_player *player, const gt_env *env, const gt_trace *trace,
                           int64_t first_seed, gt_monitor *monitor, float *actions,
                           gt_error *error);

#endif
