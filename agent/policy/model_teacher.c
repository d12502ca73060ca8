#include "policy/model_teacher.h"

#include "policy/actor.h"

static gt_status answer(void *context, const gt_query *query, float *actions, float *scores,
                        gt_error *error) {
    gt_actor *actor = context;
    gt_actor_forget_fault(actor); /* A teacher outlives a call that failed. */
    const gt_spaces *spaces = &actor->model->spaces;
    for (int row = 0; row < query->count; row++) {
        const uint8_t *allowed =
            query->allowed ? &query->allowed[row * spaces->action_count] : NULL;
        /* An observation from no episode is taken for the first of one. */
        const int slot = query->slots ? query->slots[row] : 0;
        if (!query->episode_steps || query->episode_steps[row] == 0) {
            gt_actor_reset(actor, slot);
        }
        gt_actor_act(actor, slot, &query->observations[row * spaces->observation_count], allowed);
        gt_action_choose(spaces, actor->outputs, &actions[row * gt_action_width(spaces)]);
        for (int action = 0; action < spaces->action_count; action++) {
            scores[row * spaces->action_count + action] = (float)actor->outputs[action];
        }
    }
    return gt_error_at(gt_actor_check(actor, error), "the teacher", error);
}

/* The actor lives in its model's arena, so this frees both. */
static void destroy(void *context) {
    const gt_actor *actor = context;
    gt_model_free((gt_model *)actor->model);
}

/* On success the teacher owns the model. */
static gt_status create_teacher(gt_model *model, const char *name, gt_teacher **teacher,
                                gt_error *error) {
    gt_actor *actor = GT_NEW(&model->arena, gt_actor, 1);
    GT_TRY(gt_arena_check(&model->arena, error));
    GT_TRY(gt_actor_open(actor, model, GT_MODE_DEFAULT, GT_MAX_QUERY_SLOTS, &model->arena, error));
    const bool has_probabilities = !model->policy->kind->is_hard && !model->spaces.continuous;
    const gt_teacher_def def = {
        .size = sizeof def,
        .name = name,
        .scores = has_probabilities ? GT_PROBABILITIES : GT_NO_SCORES,
        .context = actor,
        .answer = answer,
        .destroy = destroy,
        .keeps_memory = model->policy->memory > 0,
    };
    GT_TRY(gt_teacher_create(&def, teacher, error));
    (*teacher)->model = model;
    return GT_OK;
}

gt_status gt_model_as_teacher(const gt_model *model, const char *name, gt_teacher **teacher,
                              gt_error *error) {
    gt_model *copy = NULL;
    GT_TRY(gt_model_clone(model, &copy, error));
    const gt_status status = create_teacher(copy, name, teacher, error);
    if (status != GT_OK) {
        gt_model_free(copy);
    }
    return status;
}
