#include "policy/model_teacher.h"

#include "policy/rules.h"

static gt_status ask(void *context, const float *observations, int count, float *actions,
                     float *scores, gt_error *error) {
    (void)error;
    gt_reader *reader = context;
    const gt_spaces *spaces = &reader->model->spaces;
    for (int row = 0; row < count; row++) {
        gt_reader_act(reader, &observations[row * spaces->observation_count]);
        gt_action_choose(spaces, reader->probabilities, &actions[row * gt_action_width(spaces)]);
        for (int action = 0; action < spaces->action_count; action++) {
            scores[row * spaces->action_count + action] = (float)reader->probabilities[action];
        }
    }
    return GT_OK;
}

/* The reader lives in its model's arena. */
static void destroy(void *context) {
    gt_model_free((gt_model *)((gt_reader *)context)->model);
}

gt_status gt_model_define_teacher(const gt_model *model, gt_teacher_def *def, gt_error *error) {
    gt_model *copy = NULL;
    GT_TRY(gt_model_clone(model, &copy, error));
    gt_reader *reader = GT_NEW(&copy->arena, gt_reader, 1);
    if (!reader || gt_reader_open(reader, copy, GT_MODE_OWN, &copy->arena, error) != GT_OK) {
        gt_model_free(copy);
        return GT_NO_MEMORY(error);
    }
    *def = (gt_teacher_def){sizeof *def,
                            "the model",
                            copy->policy->kind == &gt_rules_class || copy->spaces.continuous
                                ? GT_NO_SCORES
                                : GT_PROBABILITIES,
                            reader,
                            ask,
                            destroy};
    return GT_OK;
}
