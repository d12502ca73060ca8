/* The library's side of a gt_env, and a vectorised environment with its buffers. */
#ifndef GT_ENV_ENV_H
#define GT_ENV_ENV_H

#include "env/spaces.h"

#include <glasstree/env.h>
#include <string.h>

struct gt_env {
    gt_arena arena;
    gt_env_def def;
    gt_spaces spaces;
    const int *levels; /* [observation_count][2]: a copy of def.observation_levels, or zeros. */

    /* A quicker version that is not exact, which this one owns and which points back to it as
     * `real`. Both may be NULL. */
    struct gt_env *approximation;
    const struct gt_env *real;
    const char *note; /* a line about the choice of backend; may be NULL */
    /* Where observations are hidden from learners, this writes a slot's true ones over the start of
     * `observation`. Else it is NULL. */
    void (*reveal)(const void *handle, int slot, float *observation);
};

/* The number of values of a discrete observation, or 0 for a continuous one. */
static inline int gt_env_level_count(const gt_env *env, int input) {
    return env->levels[2 * input + 1];
}

static inline int gt_env_first_level(const gt_env *env, int input) {
    return env->levels[2 * input];
}

/* The environment that learning runs on. `env` may be NULL. */
static inline gt_env *gt_env_for_learning(gt_env *env) {
    return env && env->approximation ? env->approximation : env;
}

/* The environment that reported scores come from. `env` may be NULL. */
static inline const gt_env *gt_env_for_scoring(const gt_env *env) {
    return env && env->real ? env->real : env;
}

/* Adds the warnings about the environment, one a line. `env` may be NULL. */
void gt_env_add_notes(const gt_env *env, gt_text *notes);

/* How many slots to play episodes in, where `wanted` would do for any task. */
static inline int gt_env_play_slots(const gt_env *env, int wanted) {
    if (env->def.max_play_slots > 0) {
        return GT_MIN(wanted, env->def.max_play_slots);
    }
    return wanted;
}

/* Copies of one environment that step together, like a VecEnv. Each copy is called a slot. */
typedef struct {
    const gt_env *env; /* It is NULL unless the vector is open. */
    void *handle;      /* def.open() returned this, and the other hooks take it. */
    int slots;
    float *actions; /* [slots][action width]. The caller fills it before each step. */
    int64_t *seeds; /* [slots]. The caller fills it with the seed of each slot's next episode. */
    gt_step step;   /* It points to the two arrays above, and receives the results. */
} gt_vector;

gt_status gt_vector_open(gt_vector *vector, const gt_env *env, int slots, gt_arena *arena,
                         gt_error *error);
/* It is safe to close a zeroed vector, or one that failed to open. */
void gt_vector_close(gt_vector *vector);

/* The action mask of a slot's present observation, or NULL if the task has none. */
static inline const uint8_t *gt_vector_allowed(const gt_vector *vector, int slot) {
    if (!vector->step.allowed) {
        return NULL;
    }
    return &vector->step.allowed[slot * vector->env->spaces.action_count];
}

/* The first slot from `slot` on whose episode the last step ended, or else the number of slots. */
static inline int gt_vector_next_end(const gt_vector *vector, int slot) {
    /* Ends are rare, so it skips eight slots at a time. */
    static const uint8_t NONE[8] = {0};
    const uint8_t *ends = vector->step.ends;
    while (slot + GT_COUNT(NONE) <= vector->slots && memcmp(&ends[slot], NONE, sizeof NONE) == 0) {
        slot += GT_COUNT(NONE);
    }
    while (slot < vector->slots && !ends[slot]) {
        slot++;
    }
    return slot;
}

/* These call the hooks of gt_env_def. They fail if an observation or a reward is not finite, or if
 * a mask allows no action. */
gt_status gt_vector_reset(gt_vector *vector, gt_error *error);
gt_status gt_vector_begin_step(gt_vector *vector, gt_error *error);
gt_status gt_vector_finish_step(gt_vector *vector, gt_error *error);

#endif
