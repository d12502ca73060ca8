/* The library's side of a gt_teacher, which is an expert policy to imitate. */
#ifndef GT_ENV_TEACHER_H
#define GT_ENV_TEACHER_H

#include "base/moments.h"
#include "env/spaces.h"

#include <glasstree/teacher.h>

/* What a teacher has done since it was opened, for its notes. */
typedef struct {
    gt_moments returns; /* of the episodes in which it took every action itself */
    int64_t forbidden_actions;
} gt_teacher_history;

struct gt_teacher {
    gt_arena arena;
    gt_teacher_def def;
    const struct gt_model *model; /* An equivalent model for `explain` to inspect, or NULL. */
    gt_teacher_history *history;
    bool sees_hidden; /* whether it is shown the observations that a task hides from learners */
};

/* Adds the warnings about the teacher, one a line. `teacher` may be NULL. */
void gt_teacher_add_notes(const gt_teacher *teacher, gt_text *notes);

/* The same, for a run that imitates it. Its memory is noted only if `lacks_memory` says that the
 * student was offered none. */
void gt_teacher_add_notes_for_student(const gt_teacher *teacher, bool lacks_memory, gt_text *notes);

/* Gets the teacher's actions for the query's observations, and its scores if it has any. Continuous
 * actions are clipped to their bounds, and a teacher with scores keeps to the query's masks. It
 * fails on a discrete action outside `spaces`, and on a number that is not finite.
 * actions: [count][action width], scores: [count][action_count] */
gt_status gt_teacher_ask(const gt_teacher *teacher, const gt_spaces *spaces, const gt_query *query,
                         float *actions, float *scores, gt_error *error);

#endif
