/* Whatever a tree can learn to imitate. */
#ifndef GLASSTREE_TEACHER_H
#define GLASSTREE_TEACHER_H

#include <glasstree/env.h>

typedef struct gt_teacher gt_teacher;

/* Opens a teacher for the task of `env`. `name` is "heuristic", the path of a model,
 * "py:module:function" or "sb3:ALGO:FILE.zip". The last two run that code, in a private server.
 * Reads the options vecnormalize and timeout. `options` may be NULL. */
GT_API gt_status gt_teacher_open(const char *name, const gt_env *env, const gt_options *options,
                                 gt_teacher **teacher, gt_error *error);

/* Closes a teacher. NULL is allowed. */
GT_API void gt_teacher_close(gt_teacher *teacher);

/* What a teacher tells beside its action, as one number for each action. */
typedef enum gt_scores { GT_NO_SCORES, GT_PROBABILITIES, GT_Q_VALUES } gt_scores;

/* A teacher of your own. Start from zeros and set `size`: later releases append fields. */
typedef struct gt_teacher_def {
    size_t size;      /* sizeof(gt_teacher_def) */
    const char *name; /* for results */
    gt_scores scores;
    void *context;

    /* observations: [count][observation_count]
     * actions: [count], as the task numbers them, or [count][action_count] amounts
     * scores: [count][action_count], to fill unless GT_NO_SCORES, as a continuous task needs */
    gt_status (*ask)(void *context, const float *observations, int count, float *actions,
                     float *scores, gt_error *error);
    void (*destroy)(void *context); /* may be NULL */
} gt_teacher_def;

/* Makes a teacher. gt_teacher_close() calls `destroy`; a failure here does not. */
GT_API gt_status gt_teacher_create(const gt_teacher_def *def, gt_teacher **teacher,
                                   gt_error *error);

#endif
