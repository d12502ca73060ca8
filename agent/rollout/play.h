/* Playing whole episodes in a vector of environments, each of which is called a slot. Episode i is
 * seeded first_seed + i and runs to its end, so a score depends neither on the number of slots nor
 * on which episodes are short. A slot that comes free goes on with an episode that is left. */
#ifndef GT_ROLLOUT_PLAY_H
#define GT_ROLLOUT_PLAY_H

#include "base/moments.h"
#include "base/monitor.h"
#include "env/env.h"
#include "policy/model.h"
#include "rollout/sensor_noise.h"
#include "rollout/trace.h"

/* Where each slot of a vector stands. A slot rests once no episode is left for it. */
typedef struct {
    const int *episodes;      /* [slots]: the one that it plays, or -1 where it rests */
    const int *episode_steps; /* [slots]: the steps of that episode so far, or GT_SLOT_RESTS */
    const int64_t *seeds;     /* [slots]: the seed of that episode */
} gt_slot_positions;

static inline bool gt_slot_is_playing(gt_slot_positions positions, int slot) {
    return positions.episodes[slot] >= 0;
}

/* Chooses vector->actions from vector->step.observations. */
typedef gt_status (*gt_act_callback)(void *context, gt_vector *vector, gt_slot_positions positions,
                                     gt_error *error);

/* How one episode went. */
typedef struct {
    int64_t seed;
    double total_reward;
    int length;
    bool terminated; /* whether it did not merely run out of time */
} gt_episode_outcome;

/* Which episodes to play. */
typedef struct {
    int64_t first_seed;
    int episodes;
    gt_monitor *monitor;
    bool counts_episodes;         /* whether each episode that ends advances the monitor */
    int repeats;                  /* each seed serves 1 + repeats episodes in a row */
    double *returns;              /* [episodes], which get each episode's return; may be NULL */
    const int64_t *seeds;         /* in place of those that count from first_seed; may be NULL */
    gt_episode_outcome *outcomes; /* [episodes], which get each episode's outcome; may be NULL */
    /* These two may be NULL, and must be for gt_play_rules(). */
    const gt_sensor_noise *noise; /* disturbs what the policy sees, and nothing else */
    gt_trace *trace;              /* gets what the policy saw and did */
} gt_episode_plan;

/* The return of an episode with fewer steps is mostly luck. */
enum { GT_SHORT_EPISODE = 20 };

enum { GT_WORST_EPISODES = 5 };

/* The statistics of some whole episodes. */
typedef struct {
    gt_moments returns;
    double min_return;
    double max_return;
    int64_t steps;
    int terminations;       /* the episodes that did not merely run out of time */
    int shortest_truncated; /* the length of the shortest of the others, or 0 */
    int worst_count;
    gt_episode_outcome worst[GT_WORST_EPISODES]; /* by rising return, and then by rising seed */
} gt_score;

/* The score of no episodes. */
static inline gt_score gt_score_empty(void) {
    return (gt_score){.min_return = INFINITY, .max_return = -INFINITY};
}

/* Adds the episodes of `more` to `score`. */
void gt_score_merge(gt_score *score, const gt_score *more);

/* Resets the vector, and plays the plan's episodes with the actions that `act` chooses. */
gt_status gt_play(gt_vector *vector, const gt_episode_plan *plan, gt_act_callback act,
                  void *context, gt_score *score, gt_error *error);

/* The part of a plan that one of several threads plays, each in a vector of its own. */
typedef struct {
    int first_episode;         /* that of slot 0; the other slots start with those after it */
    _Atomic int *next_episode; /* the first that no slot of any thread has taken */
    gt_score *score;           /* gets its terminations and its worst episodes; may be NULL */
} gt_episode_share;

/* As gt_play(), for such a share. The plan must have `returns`, and `steps` gets the steps played.
 */
gt_status gt_play_share(gt_vector *vector, const gt_episode_plan *plan, gt_episode_share share,
                        gt_act_callback act, void *context, int64_t *steps, gt_error *error);

/* The gt_act_callback whose context is a gt_actor. */
gt_status gt_act_with_actor(void *actor, gt_vector *vector, gt_slot_positions positions,
                            gt_error *error);

/* As gt_play(), with the actions of a model in that inference mode. */
gt_status gt_play_model(gt_vector *vector, const gt_episode_plan *plan, const gt_model *model,
                        gt_mode mode, gt_score *score, gt_error *error);

/* As gt_play(), in a new vector of up to GT_PLAY_SLOTS slots. */
enum { GT_PLAY_SLOTS = 64 };
gt_status gt_play_alone(const gt_env *env, const gt_episode_plan *plan, gt_act_callback act,
                        void *context, gt_score *score, gt_error *error);

#endif
