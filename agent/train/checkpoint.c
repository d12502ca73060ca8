#include "train/checkpoint.h"

static const char FORMAT[] = "glasstree-ppo-checkpoint";
enum { VERSION = 1 };

/* One list of fields serves both directions. */
typedef struct {
    json_t *object;
    bool restoring;
    const char *failed; /* the first field that could not be carried */
} carrier;

typedef enum { FLOATS, DOUBLES, COUNTS } field_type;

static json_t *number_to_json(field_type type, const void *values, int at) {
    return type == COUNTS ? json_integer(((const int64_t *)values)[at])
                          : gt_json_number(type == FLOATS ? ((const float *)values)[at]
                                                          : ((const double *)values)[at]);
}

static bool number_from_json(field_type type, const json_t *item, void *values, int at) {
    double number = json_is_number(item) ? json_number_value(item) : NAN;
    if (type == DOUBLES) {
        ((double *)values)[at] = number;
        return json_is_number(item) || json_is_null(item);
    }
    if (type == FLOATS) {
        ((float *)values)[at] = (float)number;
        return isfinite((float)number);
    }
    ((int64_t *)values)[at] = json_integer_value(item);
    return json_is_integer(item) && number >= 0 && number < 0x1p53;
}

static void carry(carrier *state, const char *name, field_type type, void *values, int count) {
    bool good = true;
    if (state->restoring) {
        const json_t *list = json_object_get(state->object, name);
        good = json_array_size(list) == (size_t)count;
        for (int at = 0; good && at < count; at++) {
            good = number_from_json(type, json_array_get(list, (size_t)at), values, at);
        }
    } else {
        json_t *list = json_array();
        for (int at = 0; at < count; at++) {
            list = gt_json_append(list, number_to_json(type, values, at));
        }
        good = json_object_set_new(state->object, name, list) == 0;
    }
    state->failed = state->failed || good ? state->failed : name;
}

static void carry_start(carrier *state, gt_ppo *ppo) {
    const int inputs = ppo->model->spaces.observation_count;
    const int moments = sizeof(gt_moments) / sizeof(double);
    gt_adam *actor = &ppo->actor.adam;
    gt_adam *critic = &ppo->critic.adam;
    const int actor_size = actor->policy->parameter_count;
    const int critic_size = critic->policy->parameter_count;
    carry(state, "steps", COUNTS, &ppo->steps, 1);
    carry(state, "other_steps", COUNTS, &ppo->other_steps, 1);
    carry(state, "episodes", COUNTS, &ppo->episodes, 1);
    carry(state, "rounds", COUNTS, &ppo->rounds, 1);
    carry(state, "observed", DOUBLES, ppo->observed, inputs * moments);
    carry(state, "discounted", DOUBLES, &ppo->discounted, moments);
    carry(state, "mean", FLOATS, ppo->model->mean, inputs);
    carry(state, "scale", FLOATS, ppo->model->scale, inputs);
    carry(state, "actor", FLOATS, actor->policy->parameters, actor_size);
    carry(state, "actor_adam_mean", FLOATS, actor->mean, actor_size);
    carry(state, "actor_adam_square", FLOATS, actor->square, actor_size);
    carry(state, "actor_adam_steps", COUNTS, &actor->steps, 1);
    carry(state, "critic", FLOATS, critic->policy->parameters, critic_size);
    carry(state, "critic_adam_mean", FLOATS, critic->mean, critic_size);
    carry(state, "critic_adam_square", FLOATS, critic->square, critic_size);
    carry(state, "critic_adam_steps", COUNTS, &critic->steps, 1);
    carry(state, "best", FLOATS, ppo->best->policy->parameters, actor_size);
    carry(state, "best_mean", FLOATS, ppo->best->mean, inputs);
    carry(state, "best_scale", FLOATS, ppo->best->scale, inputs);
    carry(state, "best_return", DOUBLES, &ppo->best_return, 1);
}

static void carry_run(carrier *state, gt_ppo *starts, int count, gt_run_totals *ledger) {
    const json_t *list = json_object_get(state->object, "starts");
    carry(state, "log_bytes", COUNTS, &ledger->log_bytes, 1);
    carry(state, "pilot_ppo_steps", COUNTS, &ledger->pilot_ppo_steps, 1);
    carry(state, "pilot_steps", COUNTS, &ledger->pilot_steps, 1);
    carry(state, "seconds", DOUBLES, &ledger->seconds, 1);
    for (int index = 0; index < count; index++) {
        state->object = json_array_get(list, (size_t)index);
        carry_start(state, &starts[index]);
    }
}

json_t *gt_checkpoint_take(gt_ppo *starts, int count, gt_run_totals *ledger) {
    json_t *list = json_array();
    for (int index = 0; index < count; index++) {
        list = gt_json_append(list, json_object());
    }
    json_t *checkpoint =
        json_pack("{ss si so}", "format", FORMAT, "version", VERSION, "starts", list);
    carrier state = {.object = checkpoint};
    carry_run(&state, starts, count, ledger);
    if (state.failed) {
        json_decref(checkpoint);
        return NULL;
    }
    return checkpoint;
}

gt_status gt_checkpoint_restore(json_t *checkpoint, gt_ppo *starts, int count,
                                gt_run_totals *ledger, gt_error *error) {
    GT_TRY(gt_json_check_format(checkpoint, FORMAT, VERSION, error));
    carrier state = {.object = checkpoint, .restoring = true};
    carry_run(&state, starts, count, ledger);
    return state.failed ? GT_REFUSE(error,
                                    "\"%s\" is damaged, or belongs to other settings; delete the "
                                    "file to run again from the start",
                                    state.failed)
                        : GT_OK;
}
