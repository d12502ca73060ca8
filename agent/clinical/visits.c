#include "clinical/visits.h"

#include <string.h>

int gt_patients_visits(const gt_visits *visits, gt_patients patients) {
    int total = 0;
    for (int i = 0; i < patients.count; i++) {
        total += gt_visit_count(visits, patients.at[i]);
    }
    return total;
}

gt_patients gt_patients_limit(const gt_visits *visits, gt_patients patients, int limit) {
    int count = 0;
    for (int total = 0; count < patients.count && total < limit; count++) {
        total += gt_visit_count(visits, patients.at[count]);
    }
    return (gt_patients){count, patients.at};
}

void gt_visits_free(gt_visits *visits) {
    gt_text_free(&visits->notes);
    gt_arena_free(&visits->arena);
}

int gt_visits_find(const gt_visits *visits, const char *id) {
    for (int low = 0, high = visits->patient_count; low < high;) {
        const int middle = (low + high) / 2;
        const int order = strcmp(id, visits->visits[visits->starts[middle]].id);
        if (order == 0) {
            return middle;
        }
        low = order > 0 ? middle + 1 : low;
        high = order < 0 ? middle : high;
    }
    return -1;
}

gt_status gt_visits_locate(const gt_visits *visits, const char *id, int visit, int *index,
                           gt_error *error) {
    const int patient = gt_visits_find(visits, id);
    const int count = patient < 0 ? 0 : gt_visit_count(visits, patient);
    *index = patient < 0 ? 0 : visits->starts[patient] + visit - 1;
    return visit <= count
               ? GT_OK
               : GT_REFUSE(error, "%s has %d visits of patient \"%s\"; check --patient and --visit",
                           visits->path, count, id);
}
