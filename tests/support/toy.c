#include "support/toy.h"

#include "support/check.h"

enum { MOST_SLOTS = 128 };

typedef struct {
    const toy *rules;
    int slots;
    int64_t steps;
    int age[MOST_SLOTS], length[MOST_SLOTS];
} vector;

static gt_status open_vector(void *context, int slots, void **handle, gt_error *error) {
    vector *all = calloc(1, sizeof *all);
    if (!all) {
        return GT_NO_MEMORY(error);
    }
    *all = (vector){.rules = context, .slots = slots};
    *handle = all;
    return GT_OK;
}

static void observe(const vector *all, int slot, float *observations) {
    observations[2 * slot] = (float)all->age[slot];
    observations[2 * slot + 1] = 1000;
}

static void start(vector *all, int slot, const gt_step *step) {
    int64_t seed = step->seeds[slot];
    int length = all->rules->length ? all->rules->length : 1 + (int)(seed % 10);
    all->age[slot] = 0;
    all->length[slot] = seed == GT_REST ? 0 : length;
    observe(all, slot, step->observations);
}

static gt_status reset(void *handle, const gt_step *step, gt_error *error) {
    (void)error;
    for (int slot = 0; slot < ((vector *)handle)->slots; slot++) {
        start(handle, slot, step);
    }
    return GT_OK;
}

static gt_status finish_step(void *handle, const gt_step *step, gt_error *error) {
    (void)error;
    vector *all = handle;
    const toy *rules = all->rules;
    bool poisoned = rules->poison > 0 && ++all->steps >= rules->poison;
    for (int slot = 0; slot < all->slots; slot++) {
        double reward = rules->wage + rules->bonus * (step->actions[slot] - 5);
        step->rewards[slot] = all->length[slot] == 0 ? 0 : poisoned ? NAN : reward;
        step->ends[slot] = ++all->age[slot] == all->length[slot] ? rules->end : 0;
        observe(all, slot, step->ends[slot] ? step->final_observations : step->observations);
        if (step->ends[slot]) {
            start(all, slot, step);
        }
    }
    return GT_OK;
}

gt_env *toy_open(toy *rules) {
    gt_env_def def = {
        .size = sizeof def,
        .id = "Toy-v0",
        .backend = "test",
        .observation_count = 2,
        .action_count = 2,
        .action_start = 5,
        .concurrent = true,
        .context = rules,
        .open = open_vector,
        .reset = reset,
        .finish_step = finish_step,
        .close = free,
    };
    gt_env *env = NULL;
    assert_ok(gt_env_create(&def, &env, &trouble));
    return env;
}
