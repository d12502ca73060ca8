/* Environments. A gt_env describes a task and opens vectorized environments of it. As in Gymnasium,
 * a vectorized environment steps several sub-environments together. The field `slots` is their
 * number, which Gymnasium calls num_envs. */
#ifndef GLASSTREE_ENV_H
#define GLASSTREE_ENV_H

#include <glasstree/options.h>
#include <stddef.h>
#include <stdint.h>

typedef struct gt_env gt_env;

/* Opens an environment by its Gymnasium id. Reads the options of the group "Environment".
 * `options` may be NULL. Only one call at a time may use an environment. */
GT_API gt_status gt_env_open(const char *id, const gt_options *options, gt_env **env,
                             gt_error *error);

/* Closes an environment and stops the servers that it started. NULL is allowed. */
GT_API void gt_env_close(gt_env *env);

/* Returns the full id, including arguments and wrappers. It is valid until the environment is
 * closed. */
GT_API const char *gt_env_id(const gt_env *env);

/* Bit flags that say how an episode ended. Both can be set. */
enum { GT_TERMINATED = 1, GT_TRUNCATED = 2 };

/* A seed that makes a sub-environment idle: it runs no episode until the next reset. */
#define GT_REST ((int64_t)-1)

/* The buffers for one step of all sub-environments. The library owns them, and `observations` keeps
 * its contents between steps. A sub-environment whose episode ends resets in the same step. An idle
 * one must report a reward of 0, no end, and any finite observation. */
typedef struct gt_step {
    /* in: [slots] discrete actions, counted from action_start, or [slots][action_count] continuous
     * ones */
    const float *actions;
    const int64_t *seeds;      /* in:  [slots], for the next episode if this one ends, or GT_REST */
    float *observations;       /* out: [slots][observation_count], what to act on next */
    float *final_observations; /* out: [slots][observation_count], only where an episode ended */
    double *rewards;           /* out: [slots] */
    uint8_t *ends;             /* out: [slots], 0 while the episode goes on */
    /* out: [slots][action_count], whether each action may be taken on `observations`. It is NULL
     * unless the environment has action masks. */
    uint8_t *allowed;
} gt_step;

/* The definition of a custom environment. Zero it and set `size`, because later releases may append
 * fields. */
typedef struct gt_env_def {
    size_t size; /* sizeof(gt_env_def) */
    const char *id;
    const char *backend;  /* the name shown in results, such as "native" */
    const char *versions; /* software versions to record in config.json; may be NULL */
    int observation_count;
    const char *const *observation_names; /* NULL gives x0, x1, ... */
    int action_count;
    int action_start; /* the first discrete action, as Discrete.start in Gymnasium */
    /* NULL names the actions by number. If the names are tuples such as "(1, 0)", rules return
     * tuples. */
    const char *const *action_names;
    bool concurrent; /* whether several threads may each step a vectorized environment */
    void *context;

    /* Creates a vectorized environment of `slots` sub-environments, and stores it in `*vector`. */
    gt_status (*open)(void *context, int slots, void **vector, gt_error *error);
    /* Resets every sub-environment with its entry of `seeds`, and fills `observations`. */
    gt_status (*reset)(void *vector, const gt_step *step, gt_error *error);
    /* Starts an asynchronous step, like step_async() in Stable-Baselines3. May be NULL. */
    gt_status (*begin_step)(void *vector, const gt_step *step, gt_error *error);
    /* Performs the step, or waits for the one that begin_step started, and fills the outputs. */
    gt_status (*finish_step)(void *vector, const gt_step *step, gt_error *error);
    void (*close)(void *vector);
    void (*destroy)(void *context); /* may be NULL */

    bool continuous;                       /* if true, an action is action_count floats */
    const float *action_low, *action_high; /* [action_count]; NULL or infinite for no bound */
    /* [observation_count][2]: `start` and `n` of each discrete observation, as in Gymnasium's
     * Discrete, or two zeros for a continuous one. May be NULL. */
    const int *observation_levels;

    /* If true, `reset` and `finish_step` fill gt_step.allowed, and allow at least one action. */
    bool has_action_masks;
    /* Returns warnings about the environment so far, each a line that ends with a newline. They
     * become the notes of results. The hook and its result may be NULL. */
    const char *(*notes)(void *context);
    /* [observation_count]: where each number lies in a Dict observation, as in "goal/2". Models
     * store these, and are matched to a task by them. May be NULL. */
    const char *const *key_paths;
    /* If above 0, episodes are scored and recorded in at most this many sub-environments at once.
     * PPO still opens as many as the option "envs" says. */
    int max_play_slots;
    /* [observation_count][2]: the lowest and the highest value of each observation, which may be
     * infinite. gt_distill() asks a teacher about made-up states within them. With NULL it keeps to
     * the range that it has seen. */
    const float *observation_bounds;
    /* The same in full precision, where a float would round them. gt_verify() prefers these. May be
     * NULL. */
    const double *exact_observation_bounds;
    /* The files that hold its code, each path a line. A run is not resumed if one has changed. May
     * be NULL. */
    const char *sources;
} gt_env_def;

/* Creates an environment from a definition, and copies its strings. gt_env_close() calls `destroy`.
 * If creation fails, `destroy` is not called. */
GT_API gt_status gt_env_create(const gt_env_def *def, gt_env **env, gt_error *error);

#endif
