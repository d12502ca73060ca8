#include "explain/subject.h"
#include "policy/actor.h"
#include "policy/rules_policy.h"

#include <string.h>

gt_status gt_subject_open(gt_subject *subject, const gt_model *model, gt_mode mode,
                          const gt_teacher *teacher, const gt_spaces *spaces, gt_arena *arena,
                          gt_error *error) {
    *subject = (gt_subject){spaces, model, teacher};
    if (!model) {
        const size_t inputs = (size_t)spaces->observation_count;
        subject->floats = GT_NEW(
            arena, float, GT_ASKED_PER_INPUT *inputs *(inputs + 2 * (size_t)spaces->action_count));
        return gt_arena_check(arena, error);
    }
    GT_TRY(gt_actor_open(&subject->own, model, mode, 1, arena, error));
    GT_TRY(gt_actor_open(&subject->soft, model, GT_MODE_SOFT, 1, arena, error));
    return gt_tracer_open(&subject->tracer, model, arena, error);
}

bool gt_subject_is_smooth(const gt_subject *subject) {
    return subject->spaces->continuous && !(subject->model && subject->model->schema) ? true
           : subject->model ? subject->model->policy->kind != &gt_rules_class
                            : subject->teacher->def.scores == GT_PROBABILITIES;
}

static gt_status ask_teacher(gt_subject *subject, const double *states, int count, double *answers,
                             gt_error *error) {
    const gt_spaces *spaces = subject->spaces;
    float *observations = subject->floats;
    float *actions = &observations[count * spaces->observation_count];
    float *scores = &actions[count * gt_action_width(spaces)];
    for (int i = 0; i < count * spaces->observation_count; i++) {
        observations[i] = (float)states[i];
    }
    GT_TRY(gt_teacher_ask(subject->teacher, spaces, observations, count, actions, scores, error));
    for (int i = 0; i < count * spaces->action_count; i++) {
        answers[i] = spaces->continuous ? actions[i]
                     : gt_subject_is_smooth(subject)
                         ? scores[i]
                         : (double)((int)actions[i / spaces->action_count] - spaces->action_start ==
                                    i % spaces->action_count);
    }
    return GT_OK;
}

gt_status gt_subject_ask(gt_subject *subject, const double *states, int count, bool smooth,
                         double *answers, gt_error *error) {
    if (!subject->model) {
        return ask_teacher(subject, states, count, answers, error);
    }
    const gt_policy *policy = subject->model->policy;
    gt_actor *reader = smooth ? &subject->soft : &subject->own;
    for (int row = 0; row < count; row++, states += policy->memory + policy->inputs) {
        memcpy(gt_actor_memory(reader, 0), states, (size_t)policy->memory * sizeof *states);
        memcpy(reader->x, &states[policy->memory], (size_t)policy->inputs * sizeof *states);
        gt_actor_decide(reader, 0);
        memcpy(&answers[row * policy->outputs], reader->outputs,
               (size_t)policy->outputs * sizeof *answers);
    }
    return GT_OK;
}

bool gt_answers_differ(const gt_spaces *spaces, const double *first, const double *second,
                       double gap) {
    bool apart = false;
    for (int k = 0; k < spaces->action_count; k++) {
        apart |= fabs(first[k] - second[k]) > gap;
    }
    return spaces->continuous
               ? apart
               : gt_argmax(first, spaces->action_count) != gt_argmax(second, spaces->action_count);
}
