/* The states that a model or a teacher is explained on. */
#ifndef GT_EXPLAIN_STATES_H
#define GT_EXPLAIN_STATES_H

#include "clinical/visits.h"
#include "data/samples.h"
#include "env/env.h"
#include "policy/model.h"

/* A state is a model's memory, then its inputs in their own units. */
typedef struct {
    int count, memory, inputs;
    double *rows;         /* [count][memory + inputs] */
    double *means, *stds; /* [inputs] */
    gt_range *
        integer_ranges; /* [inputs]: its range, if it is always a whole number within a short one */
    int (*places)[2];   /* [count]: each state's episode and step; NULL for visits */
    const gt_visit *visits; /* [count], or NULL */
} gt_states;

static inline double *gt_state_at(const gt_states *states, int index) {
    return &states->rows[(size_t)index * (size_t)(states->memory + states->inputs)];
}

/* Up to `limit` samples, evenly spaced, episode by episode. */
gt_status gt_states_of_samples(gt_states *states, const gt_samples *samples, int limit,
                               gt_arena *arena, gt_error *error);
/* The first `limit` visits, with the model's own memory at each. */
gt_status gt_states_of_visits(gt_states *states, const gt_model *model, const gt_visits *visits,
                              int limit, gt_arena *arena, gt_error *error);

/* Adds each row of the table at `path`. An episode starts where the column "episode" changes. */
gt_status gt_samples_read(gt_samples *samples, const char *path, const gt_spaces *spaces,
                          const gt_table_settings *settings, gt_text *notes, gt_error *error);

/* Adds the states of those episodes of the model, in that reading. */
gt_status gt_samples_play(gt_samples *samples, const gt_model *model, gt_mode mode,
                          const gt_env *env, int64_t first_seed, int episodes, gt_monitor *monitor,
                          gt_error *error);

/* The most states that one call may ask about, for each input. */
enum { GT_ASKED_PER_INPUT = 64 };

#endif
