/* Tasks. An environment opens vectors of slots, and each slot plays its own episodes. */
#ifndef GLASSTREE_ENV_H
#define GLASSTREE_ENV_H

#include <glasstree/options.h>
#include <stddef.h>
#include <stdint.h>

typedef struct gt_env gt_env;

/* Opens a task by its Gymnasium id. Reads the options of the group "Environment".
 * `options` may be NULL. One call at a time may use an environment. */
GT_API gt_status gt_env_open(const char *id, const gt_options *options, gt_env **env,
                             gt_error *error);

/* Closes an environment and ends the servers that it started. NULL is allowed. */
GT_API void gt_env_close(gt_env *env);

/* The task's full id, with its arguments and wrappers. It lives as long as the environment. */
GT_API const char *gt_env_id(const gt_env *env);

/* How an episode ended, as bits. Both can be set. */
enum { GT_TERMINATED = 1, GT_TRUNCATED = 2 };

/* In place of a seed: the slot plays nothing until the next reset. */
#define GT_REST ((int64_t)-1)

/* The library's buffers for one step of every slot. `observations` keeps its contents between
 * steps. A slot whose episode ends starts the next in the same step. A resting slot has no reward
 * and no end, and any finite observation. */
typedef struct gt_step {
    const float
        *actions; /* in:  [slots], as the task numbers them, or [slots][action_count] amounts */
    const int64_t *seeds;      /* in:  [slots], for the next episode if this one ends, or GT_REST */
    float *observations;       /* out: [slots][observation_count], what to act on next */
    float *final_observations; /* out: [slots][observation_count], only where an episode ended */
    double *rewards;           /* out: [slots] */
    uint8_t *ends;             /* out: [slots], 0 while the episode goes on */
} gt_step;

/* What a backend supplies. Start from zeros and set `size`: later releases append fields. */
typedef struct gt_env_def {
    size_t size; /* sizeof(gt_env_def) */
    const char *id;
    const char *backend;  /* for results, such as "native" */
    const char *versions; /* of the software behind it, for config.json; may be NULL */
    int observation_count;
    const char *const *observation_names; /* NULL gives x0, x1, ... */
    int action_count;
    int action_start; /* the number of the first action */
    const char *const
        *action_names; /* NULL gives their numbers. Rules return names such as "(1, 0)" as tuples */
    bool concurrent;   /* whether several threads may each run their own vector */
    void *context;

    gt_status (*open)(void *context, int slots, void **vector, gt_error *error);
    /* Starts an episode in every slot from `seeds`, and fills `observations`. */
    gt_status (*reset)(void *vector, const gt_step *step, gt_error *error);
    /* Starts a step that runs elsewhere while the library works on. May be NULL. */
    gt_status (*begin_step)(void *vector, const gt_step *step, gt_error *error);
    /* Makes or awaits the step, and fills the outputs. */
    gt_status (*finish_step)(void *vector, const gt_step *step, gt_error *error);
    void (*close)(void *vector);
    void (*destroy)(void *context); /* may be NULL */

    bool continuous;                       /* an action is then action_count amounts */
    const float *action_low, *action_high; /* [action_count]; NULL or infinite for no bound */
    /* [observation_count][2]: the first value of a discrete observation and how many it has, or two
     * zeros. May be NULL. */
    const int *observation_levels;
} gt_env_def;

/* Makes an environment from a backend, and copies its names. gt_env_close() calls `destroy`; a
 * failure here does not. */
GT_API gt_status gt_env_create(const gt_env_def *def, gt_env **env, gt_error *error);

#endif
