#include "explain/subject.h"

#include "base/floats.h"

#include <string.h>

gt_status gt_subject_open(gt_subject *subject, const gt_model *model, gt_mode mode,
                          const gt_teacher *teacher, const gt_spaces *spaces, gt_arena *arena,
                          gt_error *error) {
    *subject = (gt_subject){.spaces = spaces, .model = model, .teacher = teacher};
    if (model) {
        GT_TRY(gt_actor_open(&subject->actor, model, mode, 1, arena, error));
        GT_TRY(gt_actor_open(&subject->soft_actor, model, GT_MODE_SOFT, 1, arena, error));
        return gt_tracer_open(&subject->tracer, model, arena, error);
    }
    const size_t inputs = (size_t)spaces->observation_count;
    const size_t max_queries = GT_QUERIES_PER_INPUT * inputs;
    const size_t floats_per_query = inputs + 2 * (size_t)spaces->action_count;
    const size_t floats = max_queries * floats_per_query;
    subject->teacher_buffer = GT_NEW(arena, float, floats);
    return gt_arena_check(arena, error);
}

bool gt_subject_is_smooth(const gt_subject *subject) {
    const gt_model *model = subject->model;
    if (!model) {
        return subject->spaces->continuous || subject->teacher->def.scores == GT_PROBABILITIES;
    }
    /* Even rules have linear leaves for a task's continuous actions. Rules for visits do not. */
    const bool has_linear_leaves = subject->spaces->continuous && !model->schema;
    return has_linear_leaves || !model->policy->kind->is_hard;
}

static gt_status predict_with_teacher(gt_subject *subject, const double *states,
                                      const uint8_t *allowed, int count, double *predictions,
                                      gt_error *error) {
    const gt_spaces *spaces = subject->spaces;
    float *observations = subject->teacher_buffer;
    float *actions = &observations[count * spaces->observation_count];
    float *scores = &actions[count * gt_action_width(spaces)];
    for (int i = 0; i < count * spaces->observation_count; i++) {
        observations[i] = (float)states[i];
    }
    const gt_query query = {.count = count, .observations = observations, .allowed = allowed};
    GT_TRY(gt_teacher_ask(subject->teacher, spaces, &query, actions, scores, error));

    const int outputs = spaces->action_count;
    for (int row = 0; row < count; row++) {
        for (int k = 0; k < outputs; k++) {
            const int index = row * outputs + k;
            if (spaces->continuous) {
                predictions[index] = actions[index];
            } else if (subject->teacher->def.scores == GT_PROBABILITIES) {
                predictions[index] = scores[index];
            } else {
                const int chosen = (int)actions[row] - spaces->action_start;
                predictions[index] = k == chosen ? 1 : 0;
            }
        }
    }
    return GT_OK;
}

static gt_status predict_with_actor(const gt_subject *subject, gt_actor *actor,
                                    const double *states, const uint8_t *allowed, int count,
                                    double *predictions, gt_error *error) {
    const gt_policy *policy = actor->model->policy;
    const int inputs = actor->model->spaces.observation_count;
    for (int row = 0; row < count; row++) {
        const double *state = &states[row * (policy->memory + inputs)];
        memcpy(gt_actor_memory(actor, 0), state, (size_t)policy->memory * sizeof *state);
        memcpy(actor->x, &state[policy->memory], (size_t)inputs * sizeof *state);
        gt_actor_decide(actor, 0, allowed ? &allowed[row * policy->outputs] : NULL);
        const double *outputs = actor->outputs;
        if (gt_actor_has_fault(actor) && subject->undefined_prediction) {
            outputs = subject->undefined_prediction;
            gt_actor_forget_fault(actor);
        }
        memcpy(&predictions[row * policy->outputs], outputs,
               (size_t)policy->outputs * sizeof *predictions);
    }
    return gt_actor_check(actor, error);
}

gt_status gt_subject_predict_masked(gt_subject *subject, const double *states,
                                    const uint8_t *allowed, int count, double *predictions,
                                    gt_error *error) {
    if (!subject->model) {
        return predict_with_teacher(subject, states, allowed, count, predictions, error);
    }
    return predict_with_actor(subject, &subject->actor, states, allowed, count, predictions, error);
}

gt_status gt_subject_predict(gt_subject *subject, const double *states, int count,
                             double *predictions, gt_error *error) {
    return gt_subject_predict_masked(subject, states, NULL, count, predictions, error);
}

gt_status gt_subject_predict_soft(gt_subject *subject, const double *states, int count,
                                  double *predictions, gt_error *error) {
    if (!subject->model) {
        return predict_with_teacher(subject, states, NULL, count, predictions, error);
    }
    return predict_with_actor(subject, &subject->soft_actor, states, NULL, count, predictions,
                              error);
}
