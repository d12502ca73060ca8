/* What a policy sees and what it may do. */
#ifndef GT_BASE_SPACES_H
#define GT_BASE_SPACES_H

#include "base/arena.h"
#include "base/text.h"

enum { GT_MAX_OBSERVATIONS = 1024, GT_MAX_ACTIONS = 1024, GT_MAX_ACTION_START = 1 << 23 };

typedef struct {
    int observation_count;
    const char *const *observation_names;
    int action_count;
    int action_start; /* the task's number for action 0 */
    const char *const *action_names;
    bool named_actions; /* tables hold their names, not their numbers */
    bool continuous;    /* an action is `action_count` amounts */
} gt_spaces;

/* Checks the limits, copies the names, and makes up those that are NULL. */
gt_status gt_spaces_copy(gt_spaces *copy, const gt_spaces *spaces, gt_arena *arena,
                         gt_error *error);

/* Refuses unless what was made for `spaces` can run on `task`. The names are for the message. */
gt_status gt_spaces_match(const gt_spaces *spaces, const char *name, const gt_spaces *task,
                          const char *task_name, gt_error *error);

/* Named actions as a list with commas between, and back. A name may stand in quotes, as in CSV. */
void gt_actions_print(const gt_spaces *spaces, gt_text *text);
gt_status gt_actions_parse(const char *list, gt_spaces *spaces, gt_arena *arena, gt_error *error);

#endif
