/* Numbers the distinct observations of a task whose observations are all discrete, in the order in
 * which they are met. */
#ifndef GT_TRAIN_TABULAR_STATE_INDEX_H
#define GT_TRAIN_TABULAR_STATE_INDEX_H

#include "env/env.h"

enum { GT_MAX_TABLE_INPUTS = 16, GT_NO_STATE = -1 };

typedef struct {
    int inputs;
    int count, capacity;
    float *observations; /* [capacity][inputs] */
    int *buckets;        /* [2 * capacity]: a hash table of 1 + the state, or 0 */
} gt_state_index;

/* Whether its actions and all its observations are discrete, and those are few enough for a table.
 * `env` may be NULL. */
bool gt_env_is_tabular(const gt_env *env);

/* Check the arena afterwards. */
gt_state_index gt_state_index_create(const gt_env *env, gt_arena *arena);

/* The state of that observation, which is added if it is new, or GT_NO_STATE if there is no room.
 */
int gt_state_index_add(gt_state_index *index, const float *observation);

static inline const float *gt_state_observation(const gt_state_index *index, int state) {
    return &index->observations[state * index->inputs];
}

#endif
