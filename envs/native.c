#include "envs/native.h"

#include <stdlib.h>
#include <string.h>

/* What all vectors of one environment share. */
typedef struct {
    const gt_task *task;
    gt_task_arguments arguments;
    int observation_count;
    int action_width;
} native_env;

/* A block as the task sees it, and what the task need not know. */
typedef struct {
    gt_task_block lanes;
    int first_slot; /* the slot in lane 0 */
    int max_episode_steps;
    int steps_left[GT_TASK_LANES]; /* until each lane's episode is truncated */
} native_block;

typedef struct {
    gt_arena arena;
    const gt_task *task;
    int block_count;
    native_block *blocks;
} native_vector;

static void close_vector(void *handle) {
    native_vector *vector = handle;
    gt_arena_free(&vector->arena);
    free(vector);
}

static gt_status allocate_blocks(native_vector *vector, const native_env *env, int slots,
                                 gt_error *error) {
    vector->block_count = (slots + GT_TASK_LANES - 1) / GT_TASK_LANES;
    vector->blocks = GT_NEW(&vector->arena, native_block, vector->block_count);
    GT_TRY(gt_arena_check(&vector->arena, error));
    for (int i = 0; i < vector->block_count; i++) {
        native_block *block = &vector->blocks[i];
        block->first_slot = i * GT_TASK_LANES;
        block->max_episode_steps = env->arguments.max_episode_steps;
        block->lanes = (gt_task_block){
            .state = gt_arena_alloc(&vector->arena, 1, env->task->state_size),
            .lane_count = GT_MIN(GT_TASK_LANES, slots - block->first_slot),
            .arguments = env->arguments.values,
            .action_width = env->action_width,
            .observation_count = env->observation_count,
        };
    }
    return gt_arena_check(&vector->arena, error);
}

static gt_status open_vector(void *context, int slots, void **handle, gt_error *error) {
    const native_env *env = context;
    native_vector *vector = calloc(1, sizeof *vector);
    if (!vector) {
        return GT_NO_MEMORY(error);
    }
    vector->task = env->task;
    const gt_status status = allocate_blocks(vector, env, slots, error);
    if (status != GT_OK) {
        close_vector(vector);
        return status;
    }
    *handle = vector;
    return GT_OK;
}

/* Points the block at its own rows of the caller's buffers, so that nothing is copied. */
static void attach_buffers(native_block *block, const gt_step *step) {
    gt_task_block *lanes = &block->lanes;
    lanes->actions = &step->actions[block->first_slot * lanes->action_width];
    lanes->observations = &step->observations[block->first_slot * lanes->observation_count];
    lanes->rewards = &step->rewards[block->first_slot];
}

/* Starts the lane's next episode, or lets the lane rest if its seed says so. */
static void start_episode(const gt_task *task, native_block *block, int lane, const gt_step *step) {
    const int64_t seed = step->seeds[block->first_slot + lane];
    block->lanes.running[lane] = seed != GT_REST;
    block->steps_left[lane] = 0;
    if (seed != GT_REST) {
        block->steps_left[lane] = block->max_episode_steps;
        block->lanes.random[lane] = gt_numpy_seed((uint64_t)seed);
        task->reset(&block->lanes, lane);
    }
}

/* Reports how the lane's episode ended and what it saw last, and starts the next one. */
static void end_episode(const gt_task *task, native_block *block, int lane, const gt_step *step) {
    const gt_task_block *lanes = &block->lanes;
    const int slot = block->first_slot + lane;
    if (lanes->terminated[lane]) {
        step->ends[slot] |= GT_TERMINATED;
    }
    if (block->steps_left[lane] == 0) {
        step->ends[slot] |= GT_TRUNCATED;
    }
    memcpy(&step->final_observations[slot * lanes->observation_count],
           gt_lane_observation(lanes, lane), (size_t)lanes->observation_count * sizeof(float));
    start_episode(task, block, lane, step);
}

/* Returns whether every lane simply plays on, as in most steps. It is written to be vectorised. */
static bool count_step(native_block *block) {
    const gt_task_block *lanes = &block->lanes;
    int out_of_time = 0;
    for (int lane = 0; lane < GT_TASK_LANES; lane++) {
        block->steps_left[lane] -= block->steps_left[lane] > 0 ? 1 : 0;
        out_of_time += block->steps_left[lane] == 0 ? 1 : 0;
    }
    static const bool NONE[GT_TASK_LANES] = {false};
    return out_of_time == 0 && memcmp(lanes->terminated, NONE, sizeof NONE) == 0;
}

static void step_block(const gt_task *task, native_block *block, const gt_step *step) {
    gt_task_block *lanes = &block->lanes;
    const int lane_count = lanes->lane_count;
    attach_buffers(block, step);
    task->step(lanes);
    memset(&step->ends[block->first_slot], 0, (size_t)lane_count);
    if (count_step(block)) {
        return;
    }
    for (int lane = 0; lane < lane_count; lane++) {
        if (!lanes->running[lane]) {
            lanes->rewards[lane] = 0;
        } else if (block->steps_left[lane] == 0 || lanes->terminated[lane]) {
            end_episode(task, block, lane, step);
        }
    }
}

static gt_status reset_vector(void *handle, const gt_step *step, gt_error *error) {
    (void)error;
    native_vector *vector = handle;
    for (int i = 0; i < vector->block_count; i++) {
        native_block *block = &vector->blocks[i];
        attach_buffers(block, step);
        for (int lane = 0; lane < block->lanes.lane_count; lane++) {
            start_episode(vector->task, block, lane, step);
        }
    }
    return GT_OK;
}

static gt_status step_vector(void *handle, const gt_step *step, gt_error *error) {
    (void)error;
    native_vector *vector = handle;
    for (int i = 0; i < vector->block_count; i++) {
        step_block(vector->task, &vector->blocks[i], step);
    }
    return GT_OK;
}

gt_status gt_native_define(const gt_task *task, const char *id, const gt_task_arguments *arguments,
                           const gt_spaces *spaces, gt_env_def *def, gt_error *error) {
    if (!spaces) {
        return GT_FAIL(error, "the native task %s has no row in agent/env/catalog.c", task->id);
    }
    native_env *env = malloc(sizeof *env);
    if (!env) {
        return GT_NO_MEMORY(error);
    }
    *env = (native_env){
        .task = task,
        .arguments = *arguments,
        .observation_count = spaces->observation_count,
        .action_width = gt_action_width(spaces),
    };
    *def = (gt_env_def){
        .size = sizeof *def,
        .id = id,
        .backend = "native",
        .observation_count = spaces->observation_count,
        .observation_bounds = (const float *)task->observation_bounds,
        .action_count = spaces->action_count,
        .continuous = spaces->continuous,
        .action_low = spaces->low,
        .action_high = spaces->high,
        .concurrent = true,
        .context = env,
        .open = open_vector,
        .reset = reset_vector,
        .finish_step = step_vector,
        .close = close_vector,
        .destroy = free,
    };
    return GT_OK;
}
