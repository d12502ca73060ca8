#include "envs/tasks.h"

#include "config/task_id.h"

#include <string.h>

extern const gt_task gt_cartpole;
extern const gt_task gt_mountain_car;
extern const gt_task gt_acrobot;
extern const gt_task gt_pendulum;
extern const gt_task gt_mountain_car_continuous;
extern const gt_task gt_lunar_lander;
extern const gt_task gt_lunar_lander_continuous;

static const gt_task *const TASKS[] = {
    &gt_cartpole,
    &gt_mountain_car,
    &gt_acrobot,
    &gt_pendulum,
    &gt_mountain_car_continuous,
    &gt_lunar_lander,
    &gt_lunar_lander_continuous,
};

const gt_task *gt_task_find(const char *id) {
    for (int i = 0; i < GT_COUNT(TASKS); i++) {
        if (gt_task_id_is(id, TASKS[i]->id)) {
            return TASKS[i];
        }
    }
    return NULL;
}

gt_status gt_task_refuse_native(const char *id, gt_error *error) {
    char native_ids[256] = "";
    for (int i = 0; i < GT_COUNT(TASKS); i++) {
        if (TASKS[i]->step) {
            const size_t length = strlen(native_ids);
            gt_format(native_ids + length, sizeof native_ids - length, "%s%s",
                      length > 0 ? "|" : "", TASKS[i]->id);
        }
    }
    const gt_word nearest = gt_choice_nearest(native_ids, id);
    if (*nearest.text) {
        return GT_REFUSE(error, "%s has no native version; did you mean %s?", id, nearest.text);
    }
    return GT_REFUSE(error, "%s has no native version; use --backend gym, or one of %s", id,
                     native_ids);
}
