/* A teacher is the expert policy that a tree imitates. */
#ifndef GLASSTREE_TEACHER_H
#define GLASSTREE_TEACHER_H

#include <glasstree/env.h>

typedef struct gt_teacher gt_teacher;

/* Opens a teacher for `env`. `name` is "heuristic", the path of a model, "py:module:function",
 * "py:module:Class", "sb3:ALGO:FILE.zip" or "onnx:FILE". The last four run in a Python subprocess.
 * Reads the options "vecnormalize" and "timeout". `options` may be NULL. */
GT_API gt_status gt_teacher_open(const char *name, const gt_env *env, const gt_options *options,
                                 gt_teacher **teacher, gt_error *error);

/* Closes a teacher. NULL is allowed. */
GT_API void gt_teacher_close(gt_teacher *teacher);

/* The kind of per-action scores that a teacher returns along with its action. */
typedef enum gt_scores { GT_NO_SCORES, GT_PROBABILITIES, GT_Q_VALUES } gt_scores;

/* A batch of observations for a teacher to act on. */
typedef struct gt_query {
    int count;
    const float *observations; /* [count][observation_count] */
    const uint8_t *allowed;    /* [count][action_count]: the action masks, or NULL without any */
    /* These two are NULL if the observations come from no episode, as when they are perturbed for
     * an explanation. Otherwise each slot plays one episode after another, every step of which is
     * asked about once and in order. */
    const int *slots;         /* [count]: the sub-environment, from 0 to GT_MAX_QUERY_SLOTS - 1 */
    const int *episode_steps; /* [count]: the steps before this one, so 0 starts an episode */
} gt_query;

enum { GT_MAX_QUERY_SLOTS = 64 };

/* The definition of a custom teacher. Zero it and set `size`, because later releases may append
 * fields. */
typedef struct gt_teacher_def {
    size_t size;      /* sizeof(gt_teacher_def) */
    const char *name; /* the name shown in results */
    gt_scores scores;
    void *context;

    /* Computes the teacher's actions for a batch of observations.
     * observations: [count][observation_count]
     * actions: [count] discrete actions, numbered as the environment numbers them, or
     *   [count][action_count] continuous actions
     * scores: [count][action_count], to be filled unless the field `scores` is GT_NO_SCORES
     * A teacher of continuous actions must use GT_NO_SCORES. */
    gt_status (*ask)(void *context, const float *observations, int count, float *actions,
                     float *scores, gt_error *error);
    void (*destroy)(void *context); /* may be NULL */

    /* Takes the place of `ask` for a teacher that needs action masks or keeps memory. One of the
     * two may be NULL. A teacher with scores may ignore the masks, because the library then takes
     * the allowed action with the highest score. */
    gt_status (*answer)(void *context, const gt_query *query, float *actions, float *scores,
                        gt_error *error);
    /* Returns warnings about the teacher so far, each a line that ends with a newline. They become
     * the notes of results. The hook and its result may be NULL. */
    const char *(*notes)(void *context);
    /* Whether its memory cannot be kept apart by slot. It then plays in slot 0 alone. */
    bool plays_one_episode_at_a_time;
    /* The returns of its last episodes of training, if they are known. A result has a note if the
     * teacher scores far below them. They are copied. */
    const double *training_returns; /* [training_episodes] */
    int training_episodes;
    /* Whether its action depends on earlier steps of the episode. Rules are then not recovered from
     * it by made-up observations, and a student without memory gets a note. */
    bool keeps_memory;
    const char *sources; /* as in gt_env_def */
    /* Whether its answers depend on nothing but the steps of their own episode, and so not on
     * chance. A resumed run then does not ask again what it has asked before. */
    bool is_repeatable;
} gt_teacher_def;

/* Creates a teacher from a definition. gt_teacher_close() calls `destroy`. If creation fails,
 * `destroy` is not called. */
GT_API gt_status gt_teacher_create(const gt_teacher_def *def, gt_teacher **teacher,
                                   gt_error *error);

#endif
