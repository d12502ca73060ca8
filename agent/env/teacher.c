#include "env/teacher.h"

#include "base/floats.h"

#include <stdlib.h>
#include <string.h>

/* The size of gt_teacher_def in the first release. */
static const size_t FIRST_DEF_SIZE = offsetof(gt_teacher_def, destroy) + sizeof(void (*)(void *));

gt_status gt_teacher_create(const gt_teacher_def *def, gt_teacher **teacher, gt_error *error) {
    if (def->size < FIRST_DEF_SIZE || def->size > sizeof *def || !def->name || !def->ask) {
        return GT_REFUSE(error, "gt_teacher_def needs name, ask, and its own sizeof as size");
    }
    gt_teacher *made = calloc(1, sizeof *made);
    if (!made) {
        return GT_NO_MEMORY(error);
    }
    memcpy(&made->def, def, def->size);
    made->def.name = gt_arena_copy(&made->arena, def->name);
    if (!made->def.name) {
        free(made);
        return GT_NO_MEMORY(error);
    }
    *teacher = made;
    return GT_OK;
}

void gt_teacher_close(gt_teacher *teacher) {
    if (!teacher) {
        return;
    }
    if (teacher->def.destroy) {
        teacher->def.destroy(teacher->def.context);
    }
    gt_arena_free(&teacher->arena);
    free(teacher);
}

gt_status gt_teacher_ask(const gt_teacher *teacher, const gt_spaces *spaces,
                         const float *observations, int count, float *actions, float *scores,
                         gt_error *error) {
    const gt_teacher_def *def = &teacher->def;
    GT_TRY(def->ask(def->context, observations, count, actions, scores, error));
    for (int at = 0; spaces->continuous && at < count * spaces->action_count; at++) {
        const int k = at % spaces->action_count;
        GT_TRY(isfinite(actions[at])
                   ? GT_OK
                   : GT_FAIL(error, "the teacher %s chose %g, which is not finite; mend it",
                             def->name, actions[at]));
        actions[at] = (float)gt_clamp(actions[at], spaces->low[k], spaces->high[k]);
    }
    const int last = spaces->action_start + spaces->action_count - 1;
    for (int row = 0; !spaces->continuous && row < count; row++) {
        double action = actions[row];
        if (!(action >= spaces->action_start && action <= last && action == floor(action))) {
            return GT_FAIL(error,
                           "the teacher %s chose %g, but the task's actions are %d to %d; mend it, "
                           "or use the task that it was made for",
                           def->name, action, spaces->action_start, last);
        }
    }
    if (def->scores != GT_NO_SCORES &&
        gt_first_not_finite(scores, count * spaces->action_count) >= 0) {
        return GT_FAIL(error, "the teacher %s gave a score that is not finite; mend it", def->name);
    }
    return GT_OK;
}
