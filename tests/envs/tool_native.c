/* Drives a native task for test_native.py, with rows of doubles on standard input and output.
 *   ID states:   reads [state..., action], writes [observation..., reward, terminated]
 *   ID episodes: reads [seed, action], writes [observation..., reward, end, final observation...]
 *   ID bounds:   writes [low, high] for each observation
 * In `episodes` the first row resets, and each seed is that of the next episode to start. */
#include "env/catalog.h"
#include "env/env.h"
#include "envs/arguments.h"
#include "envs/tasks.h"

#include <stdio.h>
#include <string.h>

/* A row pads the state to this many numbers. No classic task has more, or observes more. */
enum { MAX_QUANTITIES = 8 };

/* The exit code where this CPU lacks the kernel that GLASSTREE_KERNEL names. */
enum { NO_SUCH_KERNEL = 77 };

static void write_double(double value) {
    fwrite(&value, sizeof value, 1, stdout);
}

static void write_floats(const float *values, int count) {
    for (int i = 0; i < count; i++) {
        write_double(values[i]);
    }
}

/* The state of each classic task consists of gt_lane_doubles, in the order of Gymnasium's state. */
static void step_from_states(const gt_task *task, const gt_task_arguments *arguments) {
    _Alignas(64) gt_lane_doubles state[MAX_QUANTITIES] = {{0}};
    float observation[MAX_QUANTITIES];
    float action = 0;
    double reward = 0;
    gt_task_block block = {
        .state = state,
        .lane_count = 1,
        .running = {true},
        .arguments = arguments->values,
        .action_width = 1,
        .observation_count = gt_catalog_find(task->id)->observation_count,
        .actions = &action,
        .observations = observation,
        .rewards = &reward,
    };
    double row[MAX_QUANTITIES + 1];
    while (fread(row, sizeof row, 1, stdin) == 1) {
        for (int i = 0; i < MAX_QUANTITIES; i++) {
            state[i][0] = row[i];
        }
        action = (float)row[MAX_QUANTITIES];
        task->step(&block);
        write_floats(observation, block.observation_count);
        write_double(reward);
        write_double(block.terminated[0] ? 1 : 0);
    }
}

static gt_status play_episodes(gt_vector *vector) {
    const int observation_count = vector->env->spaces.observation_count;
    bool is_first_row = true;
    double row[2];
    while (fread(row, sizeof row, 1, stdin) == 1) {
        vector->seeds[0] = (int64_t)row[0];
        vector->actions[0] = (float)row[1];
        if (is_first_row) {
            GT_TRY(gt_vector_reset(vector, NULL));
            is_first_row = false;
        } else {
            GT_TRY(gt_vector_finish_step(vector, NULL));
        }
        write_floats(vector->step.observations, observation_count);
        write_double(vector->step.rewards[0]);
        write_double(vector->step.ends[0]);
        write_floats(vector->step.final_observations, observation_count);
    }
    return GT_OK;
}

static gt_status write_bounds(const gt_env *env) {
    write_floats(env->def.observation_bounds, 2 * env->spaces.observation_count);
    return GT_OK;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        return 1;
    }
    gt_instruction_set instruction_set = GT_BASELINE;
    if (gt_instruction_set_choose(&instruction_set, NULL) != GT_OK) {
        return NO_SUCH_KERNEL;
    }
    if (strcmp(argv[2], "states") == 0) {
        const gt_task *task = gt_task_find(argv[1], instruction_set);
        gt_task_arguments arguments;
        if (gt_task_arguments_read(task, argv[1], &arguments, NULL) != GT_OK) {
            return 1;
        }
        step_from_states(task, &arguments);
        return 0;
    }
    gt_options *options = NULL;
    gt_env *env = NULL;
    gt_arena arena = {0};
    gt_vector vector = {0};
    const bool succeeded =
        gt_options_create("eval", &options, NULL) == GT_OK &&
        gt_options_set(options, "backend", "native", NULL) == GT_OK &&
        gt_env_open(argv[1], options, &env, NULL) == GT_OK &&
        gt_vector_open(&vector, env, 1, &arena, NULL) == GT_OK &&
        (strcmp(argv[2], "bounds") == 0 ? write_bounds(env) : play_episodes(&vector)) == GT_OK;
    gt_vector_close(&vector);
    gt_arena_free(&arena);
    gt_env_close(env);
    gt_options_free(options);
    return succeeded ? 0 : 1;
}
