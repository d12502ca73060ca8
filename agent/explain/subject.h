/* What is explained, a model or a teacher. */
#ifndef GT_EXPLAIN_SUBJECT_H
#define GT_EXPLAIN_SUBJECT_H

#include "env/teacher.h"
#include "explain/gates.h"
#include "explain/states.h"
#include "policy/actor.h"

typedef struct {
    const gt_spaces *spaces;
    const gt_model *model; /* or NULL, and then: */
    const gt_teacher *teacher;
    gt_tracer tracer;
    gt_actor own, soft;
    float *floats; /* a teacher's questions and answers */
} gt_subject;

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
