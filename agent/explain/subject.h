/* What is explained, a model or a teacher, and the states that it is explained on. */
#ifndef GT_EXPLAIN_SUBJECT_H
#define GT_EXPLAIN_SUBJECT_H

#include "base/teacher.h"
#include "data/samples.h"
#include "data/visits.h"
#include "policy/gates.h"

/* A state is a model's memory, then its inputs in their own units. */
typedef struct {
    int count, memory, inputs;
    double *rows;            /* [count][memory + inputs] */
    double *means, *spreads; /* [inputs] */
    gt_range *wholes; /* [inputs]: its range, if it is always a whole number within a short one */
    int (*places)[2]; /* [count]: each state's episode and step; NULL for visits */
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
                          const gt_settings *settings, gt_text *notes, gt_error *error);

/* Adds the states of those episodes of the model, in that reading. */
gt_status gt_samples_play(gt_samples *samples, const gt_model *model, gt_mode mode,
                          const gt_env *env, int64_t first_seed, int episodes, gt_monitor *monitor,
                          gt_error *error);

typedef struct {
    const gt_spaces *spaces;
    const gt_model *model; /* or NULL, and then: */
    const gt_teacher *teacher;
    gt_tracer tracer;
    gt_reader own, soft;
    float *floats; /* a teacher's questions and answers */
} gt_subject;

/* The most states that one call may ask about, for each input. */
enum { GT_ASKED_PER_INPUT = 64 };

gt_status gt_subject_open(gt_subject *subject, const gt_model *model, gt_mode mode,
                          const gt_teacher *teacher, const gt_spaces *spaces, gt_arena *arena,
                          gt_error *error);

/* Whether its answers change smoothly with its inputs. */
bool gt_subject_is_smooth(const gt_subject *subject);

/* Answers are probabilities, 1 for the action of a teacher that has none, or amounts. They are of
 * the soft reading if `smooth`. states: [count][memory + inputs]   answers: [count][action_count]
 */
gt_status gt_subject_ask(gt_subject *subject, const double *states, int count, bool smooth,
                         double *answers, gt_error *error);

/* Whether two answers are different actions, or amounts that are `gap` apart. */
bool gt_answers_differ(const gt_spaces *spaces, const double *first, const double *second,
                       double gap);

#endif
