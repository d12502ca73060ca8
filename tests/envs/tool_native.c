/* Drives a native task for test_native.py, in rows of doubles on standard input and output.
 *   ID states:   reads [state..., action], writes [observation..., reward, terminated]
 *   ID episodes: reads [seed, action], writes [observation..., reward, end, final observation...]
 * In `episodes` the first row resets, and a seed is that of the next episode to start. */
#include "env/catalog.h"
#include "env/env.h"
#include "envs/task.h"

#include <stdio.h>
#include <string.h>

static void put(double value) {
    fwrite(&value, sizeof value, 1, stdout);
}

static void put_all(const float *values, int count) {
    for (int i = 0; i < count; i++) {
        put(values[i]);
    }
}

static void step_states(const gt_task *task) {
    double row[GT_STATE_SIZE + 1];
    while (fread(row, sizeof row, 1, stdin) == 1) {
        float observation[GT_STATE_SIZE];
        double reward = 0;
        bool terminated = task->step(row, (float)row[GT_STATE_SIZE], observation, &reward);
        put_all(observation, gt_catalog_find(task->id)->observation_count);
        put(reward);
        put(terminated);
    }
}

static gt_status play_episodes(gt_vector *vector) {
    const int inputs = vector->env->spaces.observation_count;
    double row[2];
    for (bool first = true; fread(row, sizeof row, 1, stdin) == 1; first = false) {
        vector->seeds[0] = (int64_t)row[0];
        vector->actions[0] = (float)row[1];
        GT_TRY(first ? gt_vector_reset(vector, NULL) : gt_vector_finish_step(vector, NULL));
        put_all(vector->step.observations, inputs);
        put(vector->step.rewards[0]);
        put(vector->step.ends[0]);
        put_all(vector->step.final_observations, inputs);
    }
    return GT_OK;
}

int main(int count, char **words) {
    if (count == 3 && strcmp(words[2], "states") == 0) {
        step_states(gt_task_find(words[1]));
        return 0;
    }
    gt_env *env = NULL;
    gt_arena arena = {0};
    gt_vector vector = {0};
    bool done = count == 3 && gt_env_open(words[1], NULL, &env, NULL) == GT_OK &&
                gt_vector_open(&vector, env, 1, &arena, NULL) == GT_OK &&
                play_episodes(&vector) == GT_OK;
    gt_vector_close(&vector);
    gt_arena_free(&arena);
    gt_env_close(env);
    return !done;
}
