/* A table, read as demonstrations and as visits. */
#include "clinical/visits.h"
#include "data/demos.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count) {
    static gt_settings copying;
    static gt_settings fitting;
    if (!copying.table.demos) {
        gt_settings_read(&copying, GT_DISTILL, NULL);
        gt_settings_read(&fitting, GT_FIT, NULL);
    }
    copying.table.demos = as_file(bytes, count);
    gt_error error;
    gt_monitor monitor;
    gt_monitor_init(&monitor, copying.listener);

    gt_demos demos;
    gt_text notes = {0};
    gt_demos_read(&demos, NULL, &copying.table, &monitor, &notes, &error);
    gt_demos_free(&demos);
    gt_text_free(&notes);

    gt_visits visits = {0};
    gt_visits_survey(&visits, copying.table.demos, NULL, NULL, &fitting.table, &monitor, &error);
    gt_visits_free(&visits);
    return 0;
}
