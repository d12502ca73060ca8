/* The public calls that give a model's actions for arrays of observations. */
#include "policy/actor.h"
#include "policy/rules_policy.h"

#include <string.h>

typedef struct {
    /* [count][observation_count]. The one that the caller did not give is NULL. */
    const float *floats;
    const double *doubles;
    const uint8_t *allowed; /* [count][action_count], or NULL */
    size_t count;
    double *states; /* [count][memory], or NULL if the rows are one episode's steps */
    float *actions;
    double *probabilities; /* may be NULL */
} prediction_batch;

static gt_status check_observation(const gt_spaces *spaces, const prediction_batch *batch,
                                   size_t row, gt_error *error) {
    for (int i = 0; i < spaces->observation_count; i++) {
        const size_t index = row * (size_t)spaces->observation_count + (size_t)i;
        const double value = batch->floats ? batch->floats[index] : batch->doubles[index];
        if (isnan(value) || fabs(value) > FLT_MAX) {
            return GT_REFUSE(error, "observation %zu has %g for %s; it must be finite%s", row,
                             value, spaces->observation_names[i],
                             isfinite(value) ? " as a float32" : "");
        }
    }
    return GT_OK;
}

static gt_status predict_row(gt_actor *actor, const prediction_batch *batch, size_t row,
                             gt_error *error) {
    const gt_spaces *spaces = &actor->model->spaces;
    const size_t first_input = row * (size_t)spaces->observation_count;
    const size_t first_output = row * (size_t)spaces->action_count;
    GT_TRY(check_observation(spaces, batch, row, error));
    const uint8_t *allowed = NULL;
    if (batch->allowed && spaces->has_action_masks) {
        allowed = &batch->allowed[first_output];
        if (!gt_mask_allows_any(allowed, spaces->action_count)) {
            return GT_REFUSE(error,
                             "the action mask of observation %zu allows no action; allow one", row);
        }
    }
    const size_t state_size = (size_t)actor->model->policy->memory;
    if (batch->states) {
        memcpy(gt_actor_memory(actor, 0), &batch->states[row * state_size],
               state_size * sizeof(double));
    }
    if (batch->floats) {
        gt_actor_act(actor, 0, &batch->floats[first_input], allowed);
    } else {
        gt_actor_act_double(actor, 0, &batch->doubles[first_input], allowed);
    }
    if (gt_actor_check(actor, error) != GT_OK) {
        char where[48];
        gt_format(where, sizeof where, "observation %zu", row);
        return gt_error_at(GT_BAD_INPUT, where, error);
    }
    if (batch->states) {
        memcpy(&batch->states[row * state_size], gt_actor_memory(actor, 0),
               state_size * sizeof(double));
    }
    gt_action_choose(spaces, actor->outputs,
                     &batch->actions[row * (size_t)gt_action_width(spaces)]);
    if (batch->probabilities) {
        memcpy(&batch->probabilities[first_output], actor->outputs,
               (size_t)spaces->action_count * sizeof(double));
    }
    return GT_OK;
}

static gt_status predict(const gt_model *model, const gt_options *options,
                         const prediction_batch *batch, gt_error *error) {
    const char *mode_name = gt_options_get(options, "mode");
    const gt_mode mode =
        mode_name ? (gt_mode)gt_choice_index(GT_MODES, mode_name) : GT_MODE_DEFAULT;
    gt_arena arena = {0};
    gt_actor actor;
    gt_status status = gt_actor_open(&actor, model, mode, 1, &arena, error);
    for (size_t row = 0; status == GT_OK && row < batch->count; row++) {
        status = predict_row(&actor, batch, row, error);
    }
    gt_arena_free(&arena);
    return status;
}

gt_status gt_model_predict(const gt_model *model, const gt_options *options,
                           const float *observations, size_t count, float *actions,
                           double *probabilities, gt_error *error) {
    return gt_model_predict_masked(model, options, observations, NULL, count, actions,
                                   probabilities, error);
}

gt_status gt_model_predict_masked(const gt_model *model, const gt_options *options,
                                  const float *observations, const uint8_t *allowed, size_t count,
                                  float *actions, double *probabilities, gt_error *error) {
    prediction_batch batch = {.floats = observations, .allowed = allowed, .count = count};
    batch.actions = actions;
    batch.probabilities = probabilities;
    return predict(model, options, &batch, error);
}

gt_status gt_model_predict_double(const gt_model *model, const gt_options *options,
                                  const double *observations, const uint8_t *allowed, size_t count,
                                  float *actions, double *probabilities, gt_error *error) {
    prediction_batch batch = {.doubles = observations, .allowed = allowed, .count = count};
    batch.actions = actions;
    batch.probabilities = probabilities;
    return predict(model, options, &batch, error);
}

gt_status gt_model_step(const gt_model *model, const gt_options *options, double *states,
                        const double *observations, const uint8_t *allowed, size_t count,
                        float *actions, double *probabilities, gt_error *error) {
    if (!states && count > 0 && model->policy->memory > 0) {
        return GT_REFUSE(error, "the model has memory; pass states from gt_model_start_state()");
    }
    for (size_t i = 0; states && i < count * (size_t)model->policy->memory; i++) {
        if (!isfinite(states[i])) {
            return GT_REFUSE(
                error, "a state holds %g; begin the episode again from the start state", states[i]);
        }
    }
    prediction_batch batch = {.doubles = observations, .allowed = allowed, .count = count};
    batch.states = states;
    batch.actions = actions;
    batch.probabilities = probabilities;
    return predict(model, options, &batch, error);
}

void gt_model_widen(const gt_model *model, const float *floats, size_t count, double *doubles) {
    const gt_ties *ties = gt_policy_ties(model->policy);
    for (size_t i = 0; i < count; i++) {
        doubles[i] = gt_ties_widen(ties, floats[i]);
    }
}
