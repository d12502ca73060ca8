#include "env/teacher.h"

#include "base/floats.h"

#include <stdlib.h>
#include <string.h>

/* This is the size of gt_teacher_def in the first release, and so the smallest that is valid. */
static const size_t FIRST_DEF_SIZE = offsetof(gt_teacher_def, destroy) + sizeof(void (*)(void *));

gt_status gt_teacher_create(const gt_teacher_def *def, gt_teacher **teacher, gt_error *error) {
    gt_teacher_def whole = {0};
    if (def->size >= FIRST_DEF_SIZE && def->size <= sizeof whole) {
        memcpy(&whole, def, def->size);
    }
    if (!whole.name || !(whole.ask || whole.answer)) {
        return GT_REFUSE(error,
                         "gt_teacher_def needs name, ask or answer, and its own sizeof as size");
    }
    gt_teacher *created = calloc(1, sizeof *created);
    if (!created) {
        return GT_NO_MEMORY(error);
    }
    created->def = whole;
    created->def.name = gt_arena_copy(&created->arena, def->name);
    if (!created->def.name) {
        free(created);
        return GT_NO_MEMORY(error);
    }
    *teacher = created;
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

void gt_teacher_add_notes(const gt_teacher *teacher, gt_text *notes) {
    const char *lines =
        teacher && teacher->def.notes ? teacher->def.notes(teacher->def.context) : NULL;
    if (lines) {
        gt_text_add(notes, "%s", lines);
    }
}

static gt_status clip_continuous_actions(const gt_teacher *teacher, const gt_spaces *spaces,
                                         float *actions, int count, gt_error *error) {
    for (int i = 0; i < count * spaces->action_count; i++) {
        if (!isfinite(actions[i])) {
            return GT_FAIL(error, "the teacher %s chose %g, which is not finite; mend it",
                           teacher->def.name, actions[i]);
        }
        const int k = i % spaces->action_count;
        actions[i] = (float)gt_clamp(actions[i], spaces->low[k], spaces->high[k]);
    }
    return GT_OK;
}

static gt_status check_discrete_actions(const gt_teacher *teacher, const gt_spaces *spaces,
                                        const float *actions, int count, gt_error *error) {
    const int last = spaces->action_start + spaces->action_count - 1;
    for (int i = 0; i < count; i++) {
        const double action = actions[i];
        if (!(action >= spaces->action_start && action <= last && action == floor(action))) {
            return GT_FAIL(error,
                           "the teacher %s chose %g, but the task's actions are %d to %d; mend it, "
                           "or use the task that it was made for",
                           teacher->def.name, action, spaces->action_start, last);
        }
    }
    return GT_OK;
}

gt_status gt_teacher_ask(const gt_teacher *teacher, const gt_spaces *spaces, const gt_query *query,
                         float *actions, float *scores, gt_error *error) {
    const gt_teacher_def *def = &teacher->def;
    const int count = query->count;
    if (def->answer) {
        GT_TRY(def->answer(def->context, query, actions, scores, error));
    } else {
        GT_TRY(def->ask(def->context, query->observations, count, actions, scores, error));
    }
    if (spaces->continuous) {
        GT_TRY(clip_continuous_actions(teacher, spaces, actions, count, error));
    } else {
        GT_TRY(check_discrete_actions(teacher, spaces, actions, count, error));
    }
    if (def->scores != GT_NO_SCORES &&
        gt_first_not_finite(scores, count * spaces->action_count) >= 0) {
        return GT_FAIL(error, "the teacher %s gave a score that is not finite; mend it", def->name);
    }
    return GT_OK;
}
