#include "policy/model.h"

#include "base/floats.h"
#include "config/task_id.h"

#include <stdlib.h>
#include <string.h>

gt_status gt_model_create(const char *env, const gt_spaces *spaces, gt_model **model,
                          gt_error *error) {
    gt_model *made = calloc(1, sizeof *made);
    if (!made) {
        return GT_NO_MEMORY(error);
    }
    gt_status status = gt_spaces_copy(&made->spaces, spaces, &made->arena, error);
    if (status == GT_OK) {
        made->env = gt_arena_copy(&made->arena, env);
        made->mean = GT_NEW(&made->arena, float, spaces->observation_count + spaces->action_count);
        made->scale = GT_NEW(&made->arena, float, spaces->observation_count + spaces->action_count);
        status = gt_arena_check(&made->arena, error);
    }
    if (status != GT_OK) {
        gt_model_free(made);
        return status;
    }
    for (int i = 0; i < spaces->observation_count + spaces->action_count; i++) {
        const int k = spaces->continuous ? i - spaces->observation_count : -1;
        made->mean[i] = k < 0 ? 0 : gt_action_centre(&made->spaces, k);
        made->scale[i] = k < 0 ? 1 : gt_action_half_range(&made->spaces, k);
    }
    *model = made;
    return GT_OK;
}

void gt_model_free(gt_model *model) {
    if (model) {
        gt_arena_free(&model->arena);
        free(model);
    }
}

gt_status gt_model_adapt(gt_model *model, const char *name, const gt_spaces *task,
                         const char *task_name, gt_error *error) {
    if (model->schema) {
        return GT_REFUSE(error,
                         "%s describes patients' visits, and cannot act in %s; use it with --data",
                         name, task_name);
    }
    if (model->policy->kind->bind_actions && !model->spaces.named_actions) {
        GT_TRY(gt_error_at(model->policy->kind->bind_actions(model->policy, task, task_name, error),
                           name, error));
        model->spaces.continuous = task->continuous;
        model->spaces.action_start = task->action_start;
        model->spaces.action_count = task->action_count;
    }
    GT_TRY(gt_spaces_match(&model->spaces, name, task, task_name, error));
    gt_spaces taken = *task;
    taken.observation_names = (task->stock_names ? &model->spaces : task)->observation_names;
    return gt_spaces_copy(&model->spaces, &taken, &model->arena, error);
}

gt_status gt_model_reorder(gt_model *model, const int *order, gt_error *error) {
    const int inputs = model->spaces.observation_count;
    const char **names = GT_NEW(&model->arena, const char *, inputs);
    GT_TRY(gt_arena_check(&model->arena, error));
    for (int i = 0; i < inputs; i++) {
        names[i] = model->spaces.observation_names[order[i]];
    }
    model->spaces.observation_names = names;
    gt_affine_reorder((gt_affine){inputs, 1, false, model->mean}, order);
    gt_affine_reorder((gt_affine){inputs, 1, false, model->scale}, order);
    model->policy->kind->reorder(model->policy, order);
    return GT_OK;
}

void gt_model_assign(gt_model *to, const gt_model *from) {
    gt_model_assign_normalization(to, from);
    memcpy(to->policy->parameters, from->policy->parameters,
           (size_t)from->policy->parameter_count * sizeof(float));
}

void gt_model_assign_normalization(gt_model *to, const gt_model *from) {
    size_t inputs = (size_t)from->spaces.observation_count + (size_t)from->spaces.action_count;
    memcpy(to->mean, from->mean, inputs * sizeof(float));
    memcpy(to->scale, from->scale, inputs * sizeof(float));
}

void gt_model_fit_normalization(gt_model *model, const gt_moments *observed) {
    for (int i = 0; i < model->spaces.observation_count; i++) {
        model->mean[i] = (float)observed[i].mean;
        model->scale[i] = (float)gt_moments_scale(&observed[i]);
    }
}

void gt_model_normalize(const gt_model *model, const float *observations, int count, float *records,
                        int width) {
    const int inputs = model->spaces.observation_count;
    for (int row = 0; row < count; row++, observations += inputs, records += width) {
        for (int i = 0; i < inputs; i++) {
            records[i] = (observations[i] - model->mean[i]) / model->scale[i];
        }
    }
}

const char *gt_model_env(const gt_model *model) {
    return model->env;
}

gt_status gt_model_task(const gt_model *model, const gt_options *options, const char **id,
                        gt_error *error) {
    return gt_task_id_choose(model->env, options, id, error);
}

int gt_model_observation_count(const gt_model *model) {
    return model->spaces.observation_count;
}

int gt_model_action_count(const gt_model *model) {
    return model->spaces.action_count;
}

gt_mode gt_model_mode(const gt_model *model, int asked) {
    return asked == GT_MODE_OWN || model->policy->kind->is_hard ? model->mode : (gt_mode)asked;
}
