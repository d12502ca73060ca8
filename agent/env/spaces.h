/* What a policy sees and what it may do. */
#ifndef GT_ENV_SPACES_H
#define GT_ENV_SPACES_H

#include "base/arena.h"
#include "base/random.h"
#include "base/text.h"

enum { GT_MAX_OBSERVATIONS = 1024, GT_MAX_ACTIONS = 1024, GT_MAX_ACTION_START = 1 << 23 };

typedef struct {
    int observation_count;
    const char *const *observation_names;
    int action_count;
    int action_start; /* the task's number for action 0 */
    const char *const *action_names;
    bool named_actions;      /* tables hold their names, not their numbers */
    bool continuous;         /* an action is `action_count` amounts */
    const float *low, *high; /* [action_count], their bounds. A copy has FLT_MAX for none */
    int parts; /* of an action whose name is a tuple, such as "(1, 0)", and else 0. A copy finds it
                */
    bool stock_names; /* its observations' names are a task's, and not the user's choice */
} gt_spaces;

/* The numbers in one action. A tuple goes by its index. */
static inline int gt_action_width(const gt_spaces *spaces) {
    return spaces->continuous ? spaces->action_count : 1;
}

/* The middle of an amount's bounds and half their width, or 0 and 1 without both. */
float gt_action_centre(const gt_spaces *spaces, int index);
float gt_action_half_range(const gt_spaces *spaces, int index);

/* Each writes an action as the task takes it: at random, or from probabilities or amounts. */
void gt_action_draw(const gt_spaces *spaces, gt_random *random, float *action);
void gt_action_choose(const gt_spaces *spaces, const double *answer, float *action);

/* 1 for the same action and else 0. For amounts, 1 less their mean distance as a share of their
 * range. */
double gt_action_agreement(const gt_spaces *spaces, const float *first, const float *second);

/* Checks the limits, copies the names, and makes up those that are NULL. */
gt_status gt_spaces_copy(gt_spaces *copy, const gt_spaces *spaces, gt_arena *arena,
                         gt_error *error);

/* Refuses unless what was made for `spaces` can run on `task`. The names are for the message. */
gt_status gt_spaces_match(const gt_spaces *spaces, const char *name, const gt_spaces *task,
                          const char *task_name, gt_error *error);

/* Named actions as a list with commas between, and back. */
void gt_actions_print(const gt_spaces *spaces, gt_text *text);
gt_status gt_actions_parse(const char *text, gt_spaces *spaces, gt_arena *arena, gt_error *error);

#endif
