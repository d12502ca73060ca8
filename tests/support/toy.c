#include "support/toy.h"

#include "support/check.h"

enum { MAX_SLOTS = 128 };

typedef struct {
    const toy_settings *settings;
    int slots;
    int64_t steps;
    int episode_steps[MAX_SLOTS];
    int episode_length[MAX_SLOTS]; /* 0 in a slot that rests */
} toy_vector;

static gt_status open_vector(void *context, int slots, void **handle, gt_error *error) {
    toy_vector *vector = malloc(sizeof *vector);
    if (!vector) {
        return GT_NO_MEMORY(error);
    }
    *vector = (toy_vector){.settings = context, .slots = slots};
    *handle = vector;
    return GT_OK;
}

static void observe(const toy_vector *vector, int slot, float *observations) {
    observations[TOY_OBSERVATIONS * slot] = (float)vector->episode_steps[slot];
    observations[TOY_OBSERVATIONS * slot + 1] = TOY_CONSTANT;
}

static int episode_length(const toy_settings *settings, int64_t seed) {
    if (seed == GT_REST) {
        return 0;
    }
    if (settings->length > 0) {
        return settings->length;
    }
    return 1 + (int)(seed % 10);
}

static void begin_episode(toy_vector *vector, int slot, const gt_step *step) {
    vector->episode_steps[slot] = 0;
    vector->episode_length[slot] = episode_length(vector->settings, step->seeds[slot]);
    observe(vector, slot, step->observations);
}

static gt_status reset(void *handle, const gt_step *step, gt_error *error) {
    (void)error;
    toy_vector *vector = handle;
    for (int slot = 0; slot < vector->slots; slot++) {
        begin_episode(vector, slot, step);
    }
    return GT_OK;
}

static double reward(const toy_vector *vector, int slot, float action) {
    const toy_settings *settings = vector->settings;
    if (vector->episode_length[slot] == 0) {
        return 0;
    }
    if (settings->nan_from_step > 0 && vector->steps >= settings->nan_from_step) {
        return NAN;
    }
    return settings->reward + settings->bonus * (action - TOY_PLAIN_ACTION);
}

static gt_status finish_step(void *handle, const gt_step *step, gt_error *error) {
    (void)error;
    toy_vector *vector = handle;
    vector->steps++;
    for (int slot = 0; slot < vector->slots; slot++) {
        step->rewards[slot] = reward(vector, slot, step->actions[slot]);
        vector->episode_steps[slot]++;
        if (vector->episode_steps[slot] == vector->episode_length[slot]) {
            step->ends[slot] = vector->settings->end;
            observe(vector, slot, step->final_observations);
            begin_episode(vector, slot, step);
        } else {
            step->ends[slot] = 0;
            observe(vector, slot, step->observations);
        }
    }
    return GT_OK;
}

gt_env *toy_open(toy_settings *settings) {
    const gt_env_def def = {
        .size = sizeof def,
        .id = "Toy-v0",
        .backend = "test",
        .observation_count = TOY_OBSERVATIONS,
        .action_count = TOY_ACTIONS,
        .action_start = TOY_PLAIN_ACTION,
        .concurrent = true,
        .context = settings,
        .open = open_vector,
        .reset = reset,
        .finish_step = finish_step,
        .close = free,
    };
    gt_env *env = NULL;
    assert_ok(gt_env_create(&def, &env, &trouble));
    return env;
}
