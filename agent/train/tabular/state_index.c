#include "train/tabular/state_index.h"

#include <math.h>

enum { MAX_STATES = 1 << 15, MAX_PAIRS = 1 << 18 };

bool gt_env_is_tabular(const gt_env *env) {
    if (!env || env->spaces.continuous || env->spaces.observation_count > GT_MAX_TABLE_INPUTS) {
        return false;
    }
    for (int i = 0; i < env->spaces.observation_count; i++) {
        if (gt_env_level_count(env, i) == 0) {
            return false;
        }
    }
    return true;
}

gt_state_index gt_state_index_create(const gt_env *env, gt_arena *arena) {
    const int inputs = env->spaces.observation_count;
    double possible = 1;
    for (int i = 0; i < inputs; i++) {
        possible *= gt_env_level_count(env, i);
    }
    const int affordable = GT_MIN(MAX_STATES, MAX_PAIRS / env->spaces.action_count);
    const int capacity = possible < affordable ? (int)possible : affordable;
    return (gt_state_index){.inputs = inputs,
                            .capacity = capacity,
                            .observations = GT_NEW(arena, float, (capacity * inputs)),
                            .buckets = GT_NEW(arena, int, 2 * capacity)};
}

static bool is_state(const gt_state_index *index, int state, const float *observation) {
    const float *known = gt_state_observation(index, state);
    for (int i = 0; i < index->inputs; i++) {
        if (known[i] != observation[i]) {
            return false;
        }
    }
    return true;
}

int gt_state_index_add(gt_state_index *index, const float *observation) {
    gt_random hash = {0};
    for (int i = 0; i < index->inputs; i++) {
        hash = gt_random_branch(hash, (uint64_t)llrintf(observation[i]));
    }
    const int bucket_count = 2 * index->capacity;
    int bucket = (int)gt_random_below(&hash, (uint32_t)bucket_count);
    for (; index->buckets[bucket] > 0; bucket = (bucket + 1) % bucket_count) {
        if (is_state(index, index->buckets[bucket] - 1, observation)) {
            return index->buckets[bucket] - 1;
        }
    }
    if (index->count == index->capacity) {
        return GT_NO_STATE;
    }
    memcpy(&index->observations[index->count * index->inputs], observation,
           (size_t)index->inputs * sizeof *observation);
    index->buckets[bucket] = ++index->count;
    return index->count - 1;
}
