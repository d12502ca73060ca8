/* The subject of an explanation: a model or a teacher, behind one function that predicts. */
#ifndef GT_EXPLAIN_SUBJECT_H
#define GT_EXPLAIN_SUBJECT_H

#include "env/teacher.h"
#include "explain/collect.h"
#include "explain/gates.h"
#include "explain/states.h"
#include "policy/actor.h"
#include "rules/memory/memory.h"

/* One call may predict on this many states for each input of the subject. */
enum { GT_QUERIES_PER_INPUT = 64 };

typedef struct {
    const gt_spaces *spaces;

    const gt_model *model; /* It is NULL for a teacher that is a black box. */
    /* Rules with memory for a task, and a soft model that reads remembered features, are explained
     * with those features for their last inputs. This makes them, and is otherwise NULL. */
    const gt_memory *memory;
    double *memory_values; /* [variable_count] of its step */
    gt_tracer tracer;
    gt_actor actor;      /* It uses the inference mode that is being explained. */
    gt_actor soft_actor; /* It uses the soft mode, which has a gradient. */

    /* [action_count]: what is predicted where the model is undefined, as on dividing by 0. While it
     * is NULL, such a state is an error. */
    const double *undefined_prediction;

    const gt_teacher *teacher; /* It is asked only if there is no model. */
    float *teacher_buffer;     /* It holds the observations, actions and scores of one call. */
} gt_subject;

/* A model's subject takes the model's spaces, or those with its remembered features, and needs no
 * `spaces`. */
gt_status gt_subject_open(gt_subject *subject, const gt_model *model, gt_mode mode,
                          const gt_teacher *teacher, const gt_spaces *spaces, gt_arena *arena,
                          gt_error *error);

/* The numbers in the task's observation. */
int gt_subject_observation_count(const gt_subject *subject);

/* How many numbers it carries from step to step of an episode, and their first values. */
int gt_subject_carried_count(const gt_subject *subject);
void gt_subject_start(const gt_subject *subject, double *carried);

/* A step of an episode is these two calls. The first completes a state whose observation is set.
 * The second acts on that state, which the caller may have changed, and updates `carried`.
 * action: [action width] */
void gt_subject_recall(gt_subject *subject, const double *carried, double *state);
gt_status gt_subject_act(gt_subject *subject, const double *state, const uint8_t *allowed,
                         double *carried, float *action, gt_error *error);

/* Takes up to `limit` evenly spaced samples, each with what the subject remembers there. */
gt_status gt_subject_states(gt_subject *subject, const gt_samples *samples, int limit,
                            gt_arena *arena, gt_states *states, gt_error *error);

/* Whether its predictions change smoothly with its inputs, so that a gradient says something. */
bool gt_subject_is_smooth(const gt_subject *subject);

/* A prediction is the probability of each discrete action, or a continuous action. A teacher that
 * gives no probabilities predicts 1 for its action and 0 for the others.
 * states: [count][memory + inputs]   predictions: [count][action_count] */
gt_status gt_subject_predict(gt_subject *subject, const double *states, int count,
                             double *predictions, gt_error *error);

/* The same, under action masks. allowed: [count][action_count], or NULL */
gt_status gt_subject_predict_masked(gt_subject *subject, const double *states,
                                    const uint8_t *allowed, int count, double *predictions,
                                    gt_error *error);

/* The same, with no masks, but a model predicts in the soft mode. */
gt_status gt_subject_predict_soft(gt_subject *subject, const double *states, int count,
                                  double *predictions, gt_error *error);

#endif
