/* A teacher is the expert policy that a tree imitates. */
#ifndef GLASSTREE_TEACHER_H
#define GLASSTREE_TEACHER_H

#include <glasstree/env.h>

typedef struct gt_teacher gt_teacher;

/* Opens a teacher for `env`. `name` is "heuristic", the path of a model, "py:module:function" or
 * "sb3:ALGO:FILE.zip". The last two run the named code in a Python subprocess. Reads the options
 * "vecnormalize" and "timeout". `options` may be NULL. */
GT_API gt_status gt_teacher_open(const char *name, const gt_env *env, const gt_options *options,
                                 gt_teacher **teacher, gt_error *error);

/* Closes a teacher. NULL is allowed. */
GT_API void gt_teacher_close(gt_teacher *teacher);

/* The kind of per-action scores that a teacher returns along with its action. */
typedef enum gt_scores { GT_NO_SCORES, GT_PROBABILITIES, GT_Q_VALUES } gt_scores;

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
} gt_teacher_def;

/* Creates a teacher from a definition. gt_teacher_close() calls `destroy`. If creation fails,
 * `destroy` is not called. */
GT_API gt_status gt_teacher_create(const gt_teacher_def *def, gt_teacher **teacher,
                                   gt_error *error);

#endif
