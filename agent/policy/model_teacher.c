#include "policy/model_teacher.h"

#include "policy/actor.h"
#include "policy/rules_policy.h"
#include "rules/rules.h"

static gt_status ask(void *context, const float *observations, int count, float *actions,
                     float *scores, gt_error *error) {
    (void)error;
    gt_actor *reader = context;
    const gt_spaces *spaces = &reader->model->spaces;
    for (int row = 0; row < count; row++) {
        gt_actor_act(reader, 0, &observations[row * spaces->observation_count]);
        gt_action_choose(spaces, reader->outputs, &actions[row * gt_action_width(spaces)]);
        for (int action = 0; action < spaces->action_count; action++) {
            scores[row * spaces->action_count + action] = (float)reader->outputs[action];
        }
    }
    return GT_OK;
}

/* The reader lives in its model's arena. */
static void destroy(void *context) {
    gt_model_free((gt_model *)((gt_actor *)context)->model);
}

gt_status gt_model_as_teacher(const gt_model *model, const char *name, gt_teacher **teacher,
                              gt_error *error) {
    gt_model *copy = NULL;
    GT_TRY(gt_model_clone(model, &copy, error));
    const bool is_sure = copy->policy->kind == &gt_rules_class || copy->spaces.continuous;
    gt_actor *reader = GT_NEW(&copy->arena, gt_actor, 1);
    const gt_teacher_def def = {sizeof def, name, is_sure ? GT_NO_SCORES : GT_PROBABILITIES,
                                reader,     ask,  destroy};
    gt_status status = reader ? gt_actor_open(reader, copy, GT_MODE_OWN, 1, &copy->arena, error)
                              : GT_NO_MEMORY(error);
    status = status == GT_OK ? gt_teacher_create(&def, teacher, error) : status;
    if (status != GT_OK) {
        gt_model_free(copy);
        return status;
    }
    (*teacher)->model = copy;
    return GT_OK;
}
