/* Fuzzes the table reader, through its two users: demonstrations, with a task and without, and
 * visits. */
#include "clinical/visits.h"
#include "data/demos.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count) {
    static gt_settings distill;
    static gt_settings fit;
    if (!distill.table.demos) {
        gt_settings_read(&distill, GT_DISTILL, NULL);
        gt_settings_read(&fit, GT_FIT, NULL);
    }
    distill.table.demos = as_file(bytes, count);
    gt_error error;
    gt_monitor monitor;
    gt_monitor_init(&monitor, distill.listener);

    static const char *const INPUTS[] = {"x", "speed"};
    static const char *const ACTIONS[] = {"left", "wait", "right"};
    static const gt_spaces MASKED_TASK = {
        .observation_count = GT_COUNT(INPUTS),
        .observation_names = INPUTS,
        .action_count = GT_COUNT(ACTIONS),
        .action_names = ACTIONS,
        .has_action_masks = true,
    };
    const gt_spaces *const tasks[] = {NULL, &MASKED_TASK};
    for (int i = 0; i < GT_COUNT(tasks); i++) {
        gt_demos demos;
        gt_text notes = {0};
        gt_demos_read(&demos, tasks[i], &distill.table, &monitor, &notes, &error);
        gt_demos_free(&demos);
        gt_text_free(&notes);
    }

    gt_visits visits = {0};
    gt_visits_survey(&visits, distill.table.demos, NULL, NULL, &fit.table, &monitor, &error);
    gt_visits_free(&visits);
    return 0;
}
