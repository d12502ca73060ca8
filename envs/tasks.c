#include "envs/tasks.h"

#include "config/task_id.h"

#include <string.h>

GT_DECLARE_BUILDS(gt_task, gt_cartpole);
GT_DECLARE_BUILDS(gt_task, gt_mountain_car);
GT_DECLARE_BUILDS(gt_task, gt_acrobot);
GT_DECLARE_BUILDS(gt_task, gt_pendulum);
GT_DECLARE_BUILDS(gt_task, gt_mountain_car_continuous);
GT_DECLARE_BUILDS(gt_task, gt_lunar_lander);
GT_DECLARE_BUILDS(gt_task, gt_lunar_lander_continuous);

static const gt_task *const TASKS[][GT_INSTRUCTION_SETS] = {
    GT_ALL_BUILDS(gt_cartpole),
    GT_ALL_BUILDS(gt_mountain_car),
    GT_ALL_BUILDS(gt_acrobot),
    GT_ALL_BUILDS(gt_pendulum),
    GT_ALL_BUILDS(gt_mountain_car_continuous),
    GT_ALL_BUILDS(gt_lunar_lander),
    GT_ALL_BUILDS(gt_lunar_lander_continuous),
};

const gt_task *gt_task_find(const char *id, gt_instruction_set instruction_set) {
    for (int i = 0; i < GT_COUNT(TASKS); i++) {
        if (gt_task_id_is(id, TASKS[i][GT_BASELINE]->id)) {
            return TASKS[i][instruction_set];
        }
    }
    return NULL;
}

gt_status gt_task_refuse_native(const char *id, gt_error *error) {
    char native_ids[256] = "";
    for (int i = 0; i < GT_COUNT(TASKS); i++) {
        if (TASKS[i][GT_BASELINE]->step) {
            const size_t length = strlen(native_ids);
            gt_format(native_ids + length, sizeof native_ids - length, "%s%s",
                      length > 0 ? "|" : "", TASKS[i][GT_BASELINE]->id);
        }
    }
    const gt_word nearest = gt_choice_nearest(native_ids, id);
    if (*nearest.text) {
        return GT_REFUSE(error, "%s has no native version; did you mean %s?", id, nearest.text);
    }
    return GT_REFUSE(error, "%s has no native version; use --backend gym, or one of %s", id,
                     native_ids);
}
