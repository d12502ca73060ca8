/* A task's built-in controller as a teacher. */
#include "base/catalog.h"
#include "envs/task.h"

static gt_status ask(void *context, const float *observations, int count, float *actions,
                     float *scores, gt_error *error) {
    (void)scores, (void)error;
    const gt_task *task = context;
    const int inputs = gt_catalog_find(task->id)->observation_count;
    for (int row = 0; row < count; row++) {
        actions[row] = (float)task->heuristic(&observations[row * inputs]);
    }
    return GT_OK;
}

gt_status gt_heuristic_define(const char *id, const gt_spaces *spaces, gt_teacher_def *def,
                              gt_error *error) {
    const gt_task *task = gt_task_find(id);
    if (!task || !task->rules) {
        return GT_REFUSE(
            error, "%s has no built-in heuristic; write one and name it as py:module:function", id);
    }
    GT_TRY(gt_spaces_match(gt_catalog_find(id), "the heuristic", spaces, id, error));
    *def = (gt_teacher_def){sizeof *def, "heuristic", GT_NO_SCORES, (void *)task, ask, NULL};
    return GT_OK;
}
