#include "policy/actor.h"

#include "base/floats.h"

#include <string.h>

gt_status gt_actor_open(gt_actor *actor, const gt_model *model, gt_mode mode, int slots,
                        gt_arena *arena, gt_error *error) {
    const gt_policy *policy = model->policy;
    double *input = GT_NEW(arena, double, policy->memory + policy->inputs);
    *actor = (gt_actor){
        .model = model,
        .mode = gt_model_mode(model, mode),
        .slots = slots,
        .memories = GT_NEW(arena, double, (size_t)slots *(size_t)policy->memory),
        .outputs = GT_NEW(arena, double, model->spaces.action_count + policy->memory),
        .scratch = policy->kind->allocate_inference(policy, arena),
    };
    if (!input) {
        return GT_NO_MEMORY(error);
    }
    actor->x = input + policy->memory;
    return gt_arena_check(arena, error);
}

void gt_actor_reset(gt_actor *actor, int slot) {
    memset(gt_actor_memory(actor, slot), 0, (size_t)actor->model->policy->memory * sizeof(double));
}

int gt_actor_decide(gt_actor *actor, int slot, const uint8_t *allowed) {
    const gt_model *model = actor->model;
    const gt_policy *policy = model->policy;
    for (int i = 0; i < model->spaces.observation_count; i++) {
        actor->x[i] = (actor->x[i] - model->mean[i]) / model->scale[i];
    }
    double *memory = gt_actor_memory(actor, slot);
    double *input = actor->x - policy->memory;
    for (int i = 0; i < policy->memory; i++) {
        input[i] = memory[i];
    }
    policy->kind->infer(policy, actor->mode, actor->scratch, input, actor->outputs);
    for (int i = 0; i < policy->memory; i++) {
        memory[i] = actor->outputs[policy->outputs + i];
    }
    /* Rules give a continuous action in the task's own units, and a soft policy a scaled one. */
    if (model->spaces.continuous && !policy->kind->is_hard) {
        for (int k = 0; k < policy->outputs; k++) {
            actor->outputs[k] = gt_model_unscale_action(model, k, actor->outputs[k]);
        }
    }
    if (allowed && model->spaces.has_action_masks) {
        if (policy->kind->apply_mask) {
            policy->kind->apply_mask(policy, actor->scratch, allowed, actor->outputs);
        } else {
            gt_probabilities_mask(actor->outputs, allowed, model->spaces.action_count);
        }
    }
    return gt_argmax(actor->outputs, model->spaces.action_count);
}

int gt_actor_act(gt_actor *actor, int slot, const float *observation, const uint8_t *allowed) {
    for (int i = 0; i < actor->model->spaces.observation_count; i++) {
        actor->x[i] = observation[i];
    }
    return gt_actor_decide(actor, slot, allowed);
}

void gt_actor_act_batch(gt_actor *actor, int count, const float *observations,
                        const uint8_t *allowed, const int *episode_steps, float *actions) {
    const gt_spaces *spaces = &actor->model->spaces;
    const int action_width = gt_action_width(spaces);
    for (int slot = 0; slot < count; slot++) {
        if (episode_steps[slot] == GT_SLOT_RESTS) {
            continue;
        }
        if (episode_steps[slot] == 0) {
            gt_actor_reset(actor, slot);
        }
        const uint8_t *mask = allowed ? &allowed[slot * spaces->action_count] : NULL;
        gt_actor_act(actor, slot, &observations[slot * spaces->observation_count], mask);
        gt_action_choose(spaces, actor->outputs, &actions[slot * action_width]);
    }
}

/* Takes the observations as one slot's steps, one after another. */
static gt_status predict_rows(gt_actor *actor, const float *observations, size_t count,
                              float *actions, double *probabilities, gt_error *error) {
    const gt_spaces *spaces = &actor->model->spaces;
    for (size_t row = 0; row < count; row++) {
        const float *observation = &observations[row * (size_t)spaces->observation_count];
        const int bad = gt_first_not_finite(observation, spaces->observation_count);
        if (bad >= 0) {
            return GT_REFUSE(error, "observation %zu has %g for %s; it must be finite", row,
                             observation[bad], spaces->observation_names[bad]);
        }
        gt_actor_act(actor, 0, observation, NULL);
        gt_action_choose(spaces, actor->outputs, &actions[row * (size_t)gt_action_width(spaces)]);
        if (probabilities) {
            memcpy(&probabilities[row * (size_t)spaces->action_count], actor->outputs,
                   (size_t)spaces->action_count * sizeof *probabilities);
        }
    }
    return GT_OK;
}

gt_status gt_model_predict(const gt_model *model, const gt_options *options,
                           const float *observations, size_t count, float *actions,
                           double *probabilities, gt_error *error) {
    const char *mode_name = gt_options_get(options, "mode");
    const gt_mode mode =
        mode_name ? (gt_mode)gt_choice_index(GT_MODES, mode_name) : GT_MODE_DEFAULT;
    gt_arena arena = {0};
    gt_actor actor;
    gt_status status = gt_actor_open(&actor, model, mode, 1, &arena, error);
    if (status == GT_OK) {
        status = predict_rows(&actor, observations, count, actions, probabilities, error);
    }
    gt_arena_free(&arena);
    return status;
}
