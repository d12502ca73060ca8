/* The tasks that have a native version or a heuristic. */
#include "config/task_id.h"
#include "envs/task.h"

#include <string.h>

static const gt_task *const TASKS[] = {&gt_cartpole,
                                       &gt_mountain_car,
                                       &gt_acrobot,
                                       &gt_pendulum,
                                       &gt_mountain_car_continuous,
                                       &gt_lunar_lander,
                                       &gt_lunar_lander_continuous};

const gt_task *gt_task_find(const char *id) {
    for (int i = 0; i < GT_COUNT(TASKS); i++) {
        if (gt_task_id_is(id, TASKS[i]->id)) {
            return TASKS[i];
        }
    }
    return NULL;
}

gt_status gt_native_refuse(const char *id, gt_error *error) {
    char ids[256] = "";
    for (int i = 0; i < GT_COUNT(TASKS); i++) {
        size_t used = strlen(ids);
        if (TASKS[i]->step) {
            gt_format(ids + used, sizeof ids - used, "%s%s", used ? "|" : "", TASKS[i]->id);
        }
    }
    const gt_word nearest = gt_choice_nearest(ids, id);
    if (*nearest.text) {
        return GT_REFUSE(error, "%s has no native version; did you mean %s?", id, nearest.text);
    }
    return GT_REFUSE(error, "%s has no native version; use --backend gym, or one of %s", id, ids);
}
