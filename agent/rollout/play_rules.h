/* Playing several sets of rules on the same seeds, each episode in its own SIMD lane. Nothing that
 * comes of it depends on the number of slots or threads. */
#ifndef GT_ROLLOUT_PLAY_RULES_H
#define GT_ROLLOUT_PLAY_RULES_H

#include "data/samples.h"
#include "rollout/play.h"
#include "rules/rules.h"

/* Episode e is played by rules[e % count], so the plan's `repeats` should be count - 1. */
typedef struct {
    gt_rules *const *rules; /* [count], without memory; clones of one set are the fastest */
    int count;
    gt_episode_plan plan; /* with `returns` */
    gt_samples *states;   /* an empty store that gets every step, episode by episode; may be NULL */
} gt_rules_batch;

/* Plays the batch in that vector, and sets `steps` to how many it took. */
gt_status gt_play_rules(const gt_rules_batch *batch, gt_vector *vector, int64_t *steps,
                        gt_error *error);

/* The same, in a new vector for each thread. The task must be `concurrent`. */
gt_status gt_play_rules_in_threads(const gt_rules_batch *batch, const gt_env *env, int threads,
                                   int64_t *steps, gt_error *error);

#endif
