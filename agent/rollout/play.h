/* Playing whole episodes. Episode i is seeded first_seed + i and runs to its end in slot
 * i % slots, so a score depends neither on the number of slots nor on which episodes are short. */
#ifndef GT_ROLLOUT_PLAY_H
#define GT_ROLLOUT_PLAY_H

#include "base/moments.h"
#include "base/monitor.h"
#include "env/env.h"
#include "policy/model.h"

/* Where each slot of a vector stands. */
typedef struct {
    const int *episodes;      /* [slots]: the one that it plays, or -1 where it rests */
    const int *episode_steps; /* [slots]: the steps of that episode so far, or GT_SLOT_RESTS */
} gt_slot_positions;

/* Chooses vector->actions from vector->step.observations. */
typedef gt_status (*gt_act_callback)(void *context, gt_vector *vector, gt_slot_positions positions,
                                     gt_error *error);

typedef struct {
    int64_t first_seed;
    int episodes;
    gt_monitor *monitor;
    bool counts_episodes; /* whether the monitor's stage counts them */
    int repeats;          /* episodes after the first that share each seed */
    double *returns;      /* [episodes] to fill, from zeros; may be NULL */
    const int64_t *seeds; /* in place of those that count from first_seed; may be NULL */
} gt_episode_plan;

/* The return of an episode with fewer steps is mostly luck. */
enum { GT_SHORT_EPISODE = 20 };

typedef struct {
    gt_moments returns;
    double least, greatest;
    int64_t steps;
} gt_score;

gt_status gt_play(gt_vector *vector, const gt_episode_plan *match, gt_act_callback actor,
                  void *context, gt_score *score, gt_error *error);

/* The actor whose context is a gt_actor. */
gt_status gt_act_with_actor(void *actor, gt_vector *vector, gt_slot_positions positions,
                            gt_error *error);

gt_status gt_play_model(gt_vector *vector, const gt_episode_plan *match, const gt_model *model,
                        gt_mode mode, gt_score *score, gt_error *error);

/* Plays in a vector of its own, of up to GT_PLAY_SLOTS slots. */
enum { GT_PLAY_SLOTS = 64 };
gt_status gt_play_alone(const gt_env *env, const gt_episode_plan *match, gt_act_callback actor,
                        void *context, gt_score *score, gt_error *error);

void gt_score_merge(gt_score *score, const gt_score *more);

#endif
