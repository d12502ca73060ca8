#include "explain/subject.h"

#include "policy/wide_model.h"

#include <string.h>

/* The model without its memory then lives in the arena. */
static gt_status split_memory(gt_subject *subject, gt_arena *arena, gt_error *error) {
    gt_model *kept = GT_NEW(arena, gt_model, 1);
    gt_model *inner = NULL;
    GT_TRY(gt_arena_check(arena, error));
    GT_TRY(gt_model_split_memory(subject->model, arena, &subject->memory, &inner, error));
    gt_arena_adopt(arena, &inner->arena);
    *kept = *inner;
    gt_model_free(inner);
    subject->model = kept;
    if (subject->memory) {
        subject->memory_values = GT_NEW(arena, double, subject->memory->step->variable_count);
    }
    return gt_arena_check(arena, error);
}

gt_status gt_subject_open(gt_subject *subject, const gt_model *model, gt_mode mode,
                          const gt_teacher *teacher, const gt_spaces *spaces, gt_arena *arena,
                          gt_error *error) {
    *subject = (gt_subject){.spaces = spaces, .model = model, .teacher = teacher};
    if (model && model->policy->start) {
        GT_TRY(split_memory(subject, arena, error));
        model = subject->model;
    }
    if (model) {
        subject->spaces = &model->spaces;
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

/* ---- Following episodes ---- */

int gt_subject_observation_count(const gt_subject *subject) {
    return subject->memory ? subject->memory->inputs : subject->spaces->observation_count;
}

int gt_subject_carried_count(const gt_subject *subject) {
    if (subject->memory) {
        return subject->memory->size;
    }
    return subject->model ? subject->model->policy->memory : 0;
}

void gt_subject_start(const gt_subject *subject, double *carried) {
    if (subject->memory) {
        memcpy(carried, subject->memory->start, (size_t)subject->memory->size * sizeof *carried);
    } else if (subject->model) {
        gt_model_start_state(subject->model, carried);
    }
}

void gt_subject_recall(gt_subject *subject, const double *carried, double *state) {
    const gt_memory *memory = subject->memory;
    const size_t carried_bytes = (size_t)gt_subject_carried_count(subject) * sizeof *carried;
    if (!memory) {
        memcpy(state, carried, carried_bytes);
        return;
    }
    double *values = subject->memory_values;
    memcpy(values, carried, carried_bytes);
    memcpy(&values[memory->size], state, (size_t)memory->inputs * sizeof *state);
    gt_rules_run(memory->step, values, NULL);
    for (int i = 0; i < memory->feature_count; i++) {
        state[memory->inputs + i] = values[gt_memory_feature(memory, i)];
    }
}

gt_status gt_subject_act(gt_subject *subject, const double *state, const uint8_t *allowed,
                         double *carried, float *action, gt_error *error) {
    const gt_memory *memory = subject->memory;
    double prediction[GT_MAX_ACTIONS];
    GT_TRY(gt_subject_predict_masked(subject, state, allowed, 1, prediction, error));
    gt_action_choose(subject->spaces, prediction, action);
    for (int i = 0; i < gt_subject_carried_count(subject); i++) {
        if (memory) {
            const gt_sum next = gt_memory_result(memory, memory->feature_count + i);
            carried[i] = gt_sum_value(memory->step, next, subject->memory_values) +
                         gt_memory_action_effect(memory, subject->spaces, i, action);
        } else {
            carried[i] = gt_actor_memory(&subject->actor, 0)[i];
        }
    }
    return GT_OK;
}

typedef struct {
    gt_subject *subject;
    double *carried;
} episode_follower;

static gt_status follow_step(void *context, bool is_first, const uint8_t *allowed, double *state,
                             gt_error *error) {
    const episode_follower *follower = context;
    if (is_first) {
        gt_subject_start(follower->subject, follower->carried);
    }
    float action[GT_MAX_ACTIONS];
    gt_subject_recall(follower->subject, follower->carried, state);
    return gt_subject_act(follower->subject, state, allowed, follower->carried, action, error);
}

gt_status gt_subject_states(gt_subject *subject, const gt_samples *samples, int limit,
                            gt_arena *arena, gt_states *states, gt_error *error) {
    const int carried_count = gt_subject_carried_count(subject);
    episode_follower follower = {.subject = subject,
                                 .carried = GT_NEW(arena, double, carried_count)};
    GT_TRY(gt_arena_check(arena, error));
    const gt_state_completer completer = {
        .memory = subject->memory ? 0 : carried_count,
        .inputs = subject->spaces->observation_count,
        .complete = carried_count > 0 ? follow_step : NULL,
        .context = &follower,
    };
    return gt_states_from_samples(states, samples, limit, &completer, arena, error);
}
