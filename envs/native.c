/* A native task as a vector of slots, with its time limit. */
#include "env/catalog.h"
#include "envs/task.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    double state[GT_STATE_SIZE];
    int steps_left; /* 0 while it rests */
} slot;

typedef struct {
    const gt_task *task;
    int count;
    int width; /* of an observation */
    slot slots[];
} vector;

static gt_status open_vector(void *context, int slots, void **handle, gt_error *error) {
    vector *made = calloc(1, sizeof *made + (size_t)slots * sizeof(slot));
    if (!made) {
        return GT_NO_MEMORY(error);
    }
    made->task = context;
    made->count = slots;
    made->width = gt_catalog_find(made->task->id)->observation_count;
    *handle = made;
    return GT_OK;
}

static void start_episode(vector *all, int index, const gt_step *step) {
    const gt_task *task = all->task;
    slot *one = &all->slots[index];
    one->steps_left = step->seeds[index] == GT_REST ? 0 : task->time_limit;
    if (one->steps_left > 0) {
        gt_numpy_random random = gt_numpy_seed((uint64_t)step->seeds[index]);
        task->reset(one->state, &random, &step->observations[index * all->width]);
    }
}

static gt_status reset(void *handle, const gt_step *step, gt_error *error) {
    (void)error;
    vector *all = handle;
    for (int index = 0; index < all->count; index++) {
        start_episode(all, index, step);
    }
    return GT_OK;
}

static gt_status finish_step(void *handle, const gt_step *step, gt_error *error) {
    (void)error;
    vector *all = handle;
    const int width = all->width;
    for (int index = 0; index < all->count; index++) {
        slot *one = &all->slots[index];
        float *observation = &step->observations[index * width];
        step->rewards[index] = 0;
        step->ends[index] = 0;
        if (one->steps_left == 0) {
            continue;
        }
        bool terminated =
            all->task->step(one->state, step->actions[index], observation, &step->rewards[index]);
        bool truncated = --one->steps_left == 0;
        if (terminated || truncated) {
            step->ends[index] = (terminated ? GT_TERMINATED : 0) | (truncated ? GT_TRUNCATED : 0);
            memcpy(&step->final_observations[index * width], observation,
                   (size_t)width * sizeof *observation);
            start_episode(all, index, step);
        }
    }
    return GT_OK;
}

void gt_native_define(const gt_task *task, gt_env_def *def) {
    *def = (gt_env_def){
        .size = sizeof *def,
        .id = task->id,
        .backend = "native",
        .observation_count = gt_catalog_find(task->id)->observation_count,
        .action_count = gt_catalog_find(task->id)->action_count,
        .concurrent = true,
        .context = (void *)task,
        .open = open_vector,
        .reset = reset,
        .finish_step = finish_step,
        .close = free,
        .continuous = gt_catalog_find(task->id)->continuous,
        .action_low = gt_catalog_find(task->id)->low,
        .action_high = gt_catalog_find(task->id)->high,
    };
}
