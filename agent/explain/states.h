/* The set of states that a model or a teacher is explained on, with statistics of each input. */
#ifndef GT_EXPLAIN_STATES_H
#define GT_EXPLAIN_STATES_H

#include "base/random.h"
#include "clinical/visits.h"
#include "data/samples.h"
#include "policy/model.h"

/* An input counts as discrete if it is always a whole number, with at most this many values. */
enum { GT_MAX_DISCRETE_VALUES = 64 };

/* Where a state was recorded. Both numbers count from 0. */
typedef struct {
    int episode, step;
} gt_state_origin;

/* A state is a model's memory, followed by its inputs in the task's own units. */
typedef struct {
    int count, memory, inputs;
    double *rows;         /* [count][memory + inputs] */
    double *means, *stds; /* [inputs] */
    /* [inputs]: the range of a discrete input. For any other, both ends are 0. */
    gt_range *discrete_ranges;
    /* [count]. States come from episodes or from visits, so one of these two is NULL. */
    gt_state_origin *origins;
    const gt_visit *visits;
    const uint8_t **allowed; /* [count]: the samples' own action masks. NULL if they have none. */
} gt_states;

static inline int gt_state_width(const gt_states *states) {
    return states->memory + states->inputs;
}

static inline double *gt_state_at(const gt_states *states, int index) {
    return &states->rows[(size_t)index * (size_t)gt_state_width(states)];
}

/* The part of a state that follows its memory. */
static inline double *gt_state_inputs(const gt_states *states, int index) {
    return gt_state_at(states, index) + states->memory;
}

/* The input's value in a random state. */
static inline double gt_states_draw_input(const gt_states *states, int input, gt_random *random) {
    const int index = (int)gt_random_below(random, (uint32_t)states->count);
    return gt_state_inputs(states, index)[input];
}

/* What makes states of observations. */
typedef struct {
    int memory, inputs;
    /* Is called on every step of each episode in turn, with a state whose observation is set, and
     * fills in the rest. It is NULL if an observation is the whole state. */
    gt_status (*complete)(void *context, bool is_first, const uint8_t *allowed, double *state,
                          gt_error *error);
    void *context;
} gt_state_completer;

/* Takes up to `limit` evenly spaced samples, in the order of their episodes. */
gt_status gt_states_from_samples(gt_states *states, const gt_samples *samples, int limit,
                                 const gt_state_completer *completer, gt_arena *arena,
                                 gt_error *error);

/* Takes the first `limit` visits, each with the memory that the model has there. */
gt_status gt_states_from_visits(gt_states *states, const gt_model *model, const gt_visits *visits,
                                int limit, gt_arena *arena, gt_error *error);

#endif
