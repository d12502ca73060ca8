#include "policy/model.h"

#include "config/task_id.h"

#include <stdlib.h>
#include <string.h>

static gt_status init_model(gt_model *model, const char *env, const gt_spaces *spaces,
                            gt_error *error) {
    GT_TRY(gt_spaces_copy(&model->spaces, spaces, &model->arena, error));
    const int inputs = spaces->observation_count;
    const int count = inputs + spaces->action_count;
    model->env = gt_arena_copy(&model->arena, env);
    model->mean = GT_NEW(&model->arena, float, count);
    model->scale = GT_NEW(&model->arena, float, count);
    GT_TRY(gt_arena_check(&model->arena, error));
    for (int i = 0; i < count; i++) {
        model->scale[i] = 1;
    }
    if (spaces->continuous) {
        for (int k = 0; k < spaces->action_count; k++) {
            model->mean[inputs + k] = gt_action_centre(&model->spaces, k);
            model->scale[inputs + k] = gt_action_half_range(&model->spaces, k);
        }
    }
    return GT_OK;
}

gt_status gt_model_create(const char *env, const gt_spaces *spaces, gt_model **model,
                          gt_error *error) {
    gt_model *created = calloc(1, sizeof *created);
    if (!created) {
        return GT_NO_MEMORY(error);
    }
    const gt_status status = init_model(created, env, spaces, error);
    if (status != GT_OK) {
        gt_model_free(created);
        return status;
    }
    *model = created;
    return GT_OK;
}

void gt_model_free(gt_model *model) {
    if (model) {
        gt_arena_free(&model->arena);
        free(model);
    }
}

/* A model's names are its own copy, so they can move in place. */
static void reorder_names(const char *const *names, int count, const int *order) {
    const char *before[GT_MAX_OBSERVATIONS];
    memcpy(before, names, (size_t)count * sizeof *names);
    for (int i = 0; i < count; i++) {
        ((const char **)names)[i] = before[order[i]];
    }
}

void gt_model_reorder(gt_model *model, const int *order) {
    const int inputs = model->spaces.observation_count;
    reorder_names(model->spaces.observation_names, inputs, order);
    if (model->spaces.key_paths) {
        reorder_names(model->spaces.key_paths, inputs, order);
    }
    if (model->is_ignored) {
        bool before[GT_MAX_OBSERVATIONS];
        memcpy(before, model->is_ignored, (size_t)inputs);
        for (int i = 0; i < inputs; i++) {
            model->is_ignored[i] = before[order[i]];
        }
    }
    gt_floats_reorder(model->mean, inputs, order);
    gt_floats_reorder(model->scale, inputs, order);
    int input_order[GT_MAX_OBSERVATIONS];
    for (int i = 0; i < gt_model_input_count(model); i++) {
        input_order[i] = i < inputs ? order[i] : i;
    }
    model->policy->kind->reorder(model->policy, input_order);
    if (model->definitions.count > 0) {
        gt_rules_reorder(&model->definitions.builder.rules, order);
    }
}

void gt_model_assign(gt_model *to, const gt_model *from) {
    gt_model_assign_normalization(to, from);
    memcpy(to->policy->parameters, from->policy->parameters,
           (size_t)from->policy->parameter_count * sizeof(float));
}

void gt_model_assign_normalization(gt_model *to, const gt_model *from) {
    const size_t count = (size_t)from->spaces.observation_count + (size_t)from->spaces.action_count;
    memcpy(to->mean, from->mean, count * sizeof(float));
    memcpy(to->scale, from->scale, count * sizeof(float));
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
    for (int row = 0; row < count; row++) {
        for (int i = 0; i < inputs; i++) {
            records[i] = (observations[i] - model->mean[i]) / model->scale[i];
        }
        observations += inputs;
        records += width;
    }
}

int gt_model_measured_inputs(const gt_model *model) {
    const gt_schema *schema = model->schema;
    if (!schema) {
        return 0;
    }
    int count = 0;
    while (count < schema->input_count && schema->inputs[count].kind == GT_INPUT_VALUE &&
           schema->inputs[count].column >= 0) {
        count++;
    }
    return count;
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

bool gt_model_has_action_masks(const gt_model *model) {
    return model->spaces.has_action_masks;
}

gt_mode gt_model_mode(const gt_model *model, int asked) {
    if (asked == GT_MODE_DEFAULT || model->policy->kind->is_hard) {
        return model->mode;
    }
    return (gt_mode)asked;
}

int gt_model_state_size(const gt_model *model) {
    return model->policy->memory;
}

void gt_model_start_state(const gt_model *model, double *state) {
    const gt_policy *policy = model->policy;
    for (int i = 0; i < policy->memory; i++) {
        state[i] = policy->start ? policy->start[i] : 0;
    }
}
