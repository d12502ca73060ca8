/* What a policy saw and did in the first episodes of a play. A trace keeps the fewest episodes,
 * from the first on, that reach both minimums below. So it costs little in a long play, and does
 * not depend on the order in which the slots played. */
#ifndef GT_ROLLOUT_TRACE_H
#define GT_ROLLOUT_TRACE_H

#include "data/samples.h"
#include "env/env.h"

enum { GT_TRACE_MIN_EPISODES = 20, GT_TRACE_MIN_STEPS = 4000 };

typedef struct {
    gt_arena arena;
    gt_samples played; /* in the order of play, with some steps of episodes that were let go */
    bool is_complete;  /* whether every episode that it keeps has ended */
    int episodes;
    int step_count;
    int *lengths; /* [episodes] */

    /* gt_trace_finish() sets these. */
    const float **steps; /* [step_count]: the samples, episode by episode */
    int *starts;         /* [episodes]: the index of each one's first step */
} gt_trace;

/* Appends a slot's present observation, mask and action to any samples, as a step of that episode.
 */
gt_status gt_samples_add_step(gt_samples *steps, const gt_vector *vector, int slot, int episode,
                              gt_error *error);

/* `episodes` are those of the play. Free the trace even after a failure. */
gt_status gt_trace_open(gt_trace *trace, const gt_spaces *spaces, int episodes, gt_error *error);

/* Takes the vector's present observations and actions.
 * episodes: [slots], the one that each slot plays, or -1 */
gt_status gt_trace_add(gt_trace *trace, const gt_vector *vector, const int *episodes,
                       gt_error *error);

gt_status gt_trace_finish(gt_trace *trace, gt_error *error);
void gt_trace_free(gt_trace *trace);

#endif
