#include "train/ppo/checkpoint.h"

#include "policy/network/mlp.h"

static const char FORMAT[] = "glasstree-ppo-checkpoint";
enum { VERSION = 1 };

/* Counters stay below this, where a double holds every integer and sums of them cannot overflow. */
static const double COUNTER_LIMIT = 0x1p53;

/* It copies fields to JSON or from it, so that one list of fields serves both directions. */
typedef struct {
    json_t *object;
    bool is_restoring;
    const char *failed_key; /* the first that could not be copied, or NULL */
} field_copier;

typedef enum { FLOATS, DOUBLES, COUNTERS } field_type;

static json_t *number_to_json(field_type type, const void *values, int index) {
    switch (type) {
    case FLOATS:
        return gt_json_number(((const float *)values)[index]);
    case DOUBLES:
        return gt_json_number(((const double *)values)[index]);
    case COUNTERS:
        return json_integer(((const int64_t *)values)[index]);
    }
    return NULL;
}

/* Returns whether the item is valid. Only a double may be NaN, which is stored as null. */
static bool number_from_json(field_type type, const json_t *item, void *values, int index) {
    const double number = json_is_number(item) ? json_number_value(item) : NAN;
    switch (type) {
    case FLOATS:
        ((float *)values)[index] = (float)number;
        return isfinite((float)number);
    case DOUBLES:
        ((double *)values)[index] = number;
        return json_is_number(item) || json_is_null(item);
    case COUNTERS:
        ((int64_t *)values)[index] = json_integer_value(item);
        return json_is_integer(item) && number >= 0 && number < COUNTER_LIMIT;
    }
    return false;
}

static bool save_field(json_t *object, const char *key, field_type type, const void *values,
                       int count) {
    json_t *list = json_array();
    for (int i = 0; i < count; i++) {
        list = gt_json_append(list, number_to_json(type, values, i));
    }
    return json_object_set_new(object, key, list) == 0;
}

static bool restore_field(const json_t *object, const char *key, field_type type, void *values,
                          int count) {
    const json_t *list = json_object_get(object, key);
    if (json_array_size(list) != (size_t)count) {
        return false;
    }
    for (int i = 0; i < count; i++) {
        if (!number_from_json(type, json_array_get(list, (size_t)i), values, i)) {
            return false;
        }
    }
    return true;
}

static void copy_field(field_copier *copier, const char *key, field_type type, void *values,
                       int count) {
    bool succeeded;
    if (copier->is_restoring) {
        succeeded = restore_field(copier->object, key, type, values, count);
    } else {
        succeeded = save_field(copier->object, key, type, values, count);
    }
    if (!succeeded && !copier->failed_key) {
        copier->failed_key = key;
    }
}

/* A checkpoint may lack such a field, which then keeps its first value. */
static void copy_optional_field(field_copier *copier, const char *key, field_type type,
                                void *values, int count) {
    if (count > 0 && (!copier->is_restoring || json_object_get(copier->object, key))) {
        copy_field(copier, key, type, values, count);
    }
}

/* The first release's critic had no one-hot inputs, so its weights get zeros for them. */
static void copy_critic_field(field_copier *copier, const char *key, const gt_ppo *ppo,
                              float *values) {
    const gt_policy *critic = ppo->critic.adam.policy;
    const gt_affine layer = ((const gt_mlp *)critic)->layers[0];
    const int count = critic->parameter_count;
    const int added = ppo->categories.width;
    const int former_count = count - added * layer.outputs;
    const size_t stored_count = json_array_size(json_object_get(copier->object, key));
    if (!copier->is_restoring || stored_count != (size_t)former_count) {
        copy_field(copier, key, FLOATS, values, count);
        return;
    }
    copy_field(copier, key, FLOATS, values, former_count);
    const int row_size = gt_affine_row_size(layer);
    int source = former_count;
    for (int i = count - 1; i >= 0; i--) {
        const bool is_added = i < gt_affine_size(layer) && i % row_size >= row_size - added;
        values[i] = is_added ? 0 : values[--source];
    }
}

static void copy_restart(field_copier *copier, gt_ppo *ppo) {
    const int inputs = ppo->model->spaces.observation_count;
    const int moments_size = sizeof(gt_moments) / sizeof(double);
    gt_adam *actor = &ppo->actor.adam;
    gt_adam *critic = &ppo->critic.adam;
    const int actor_size = actor->policy->parameter_count;

    copy_field(copier, "steps", COUNTERS, &ppo->steps, 1);
    copy_field(copier, "other_steps", COUNTERS, &ppo->other_steps, 1);
    copy_field(copier, "episodes", COUNTERS, &ppo->episodes, 1);
    copy_field(copier, "rounds", COUNTERS, &ppo->rounds, 1);
    copy_optional_field(copier, "stalled_rounds", COUNTERS, &ppo->stalled_rounds, 1);
    copy_optional_field(copier, "best_training_return", DOUBLES, &ppo->best_training_return, 1);
    copy_optional_field(copier, "logged_return", DOUBLES, &ppo->last_logged.total_reward, 1);
    copy_optional_field(copier, "logged_length", DOUBLES, &ppo->last_logged.length, 1);

    copy_field(copier, "observed", DOUBLES, ppo->observation_moments, inputs * moments_size);
    copy_field(copier, "discounted", DOUBLES, &ppo->return_moments, moments_size);
    copy_field(copier, "mean", FLOATS, ppo->model->mean, inputs);
    copy_field(copier, "scale", FLOATS, ppo->model->scale, inputs);

    copy_field(copier, "actor", FLOATS, actor->policy->parameters, actor_size);
    copy_field(copier, "actor_adam_mean", FLOATS, actor->mean, actor_size);
    copy_field(copier, "actor_adam_square", FLOATS, actor->square, actor_size);
    copy_field(copier, "actor_adam_steps", COUNTERS, &actor->steps, 1);
    copy_optional_field(copier, "log_std_factors", FLOATS, ppo->exploration.log_factors,
                        ppo->exploration.count);

    copy_critic_field(copier, "critic", ppo, critic->policy->parameters);
    copy_critic_field(copier, "critic_adam_mean", ppo, critic->mean);
    copy_critic_field(copier, "critic_adam_square", ppo, critic->square);
    copy_field(copier, "critic_adam_steps", COUNTERS, &critic->steps, 1);
    copy_optional_field(copier, "visits", COUNTERS, ppo->categories.visits,
                        ppo->categories.bucket_count);

    copy_field(copier, "best", FLOATS, ppo->best_model->policy->parameters, actor_size);
    copy_field(copier, "best_mean", FLOATS, ppo->best_model->mean, inputs);
    copy_field(copier, "best_scale", FLOATS, ppo->best_model->scale, inputs);
    copy_field(copier, "best_return", DOUBLES, &ppo->best_return, 1);
}

static void copy_run(field_copier *copier, gt_ppo *restarts, int count, gt_run_totals *totals) {
    const json_t *restart_objects = json_object_get(copier->object, "starts");
    copy_field(copier, "log_bytes", COUNTERS, &totals->log_bytes, 1);
    copy_field(copier, "pilot_ppo_steps", COUNTERS, &totals->normalization_ppo_steps, 1);
    copy_field(copier, "pilot_steps", COUNTERS, &totals->normalization_steps, 1);
    copy_field(copier, "seconds", DOUBLES, &totals->seconds, 1);
    for (int i = 0; i < count; i++) {
        copier->object = json_array_get(restart_objects, (size_t)i);
        copy_restart(copier, &restarts[i]);
    }
}

json_t *gt_checkpoint_take(gt_ppo *restarts, int count, gt_run_totals *totals) {
    json_t *restart_objects = json_array();
    for (int i = 0; i < count; i++) {
        restart_objects = gt_json_append(restart_objects, json_object());
    }
    json_t *checkpoint =
        json_pack("{ss si so}", "format", FORMAT, "version", VERSION, "starts", restart_objects);
    field_copier copier = {.object = checkpoint};
    copy_run(&copier, restarts, count, totals);
    if (copier.failed_key) {
        json_decref(checkpoint);
        return NULL;
    }
    return checkpoint;
}

gt_status gt_checkpoint_restore(json_t *checkpoint, gt_ppo *restarts, int count,
                                gt_run_totals *totals, gt_error *error) {
    GT_TRY(gt_json_check_format(checkpoint, FORMAT, VERSION, error));
    field_copier copier = {.object = checkpoint, .is_restoring = true};
    copy_run(&copier, restarts, count, totals);
    if (copier.failed_key) {
        return GT_REFUSE(error,
                         "\"%s\" is damaged, or belongs to other settings; delete the "
                         "file to run again from the start",
                         copier.failed_key);
    }
    return GT_OK;
}
