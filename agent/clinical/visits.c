#include "clinical/visits.h"

#include <string.h>

bool gt_is_same_visit(const gt_visit *a, const gt_visit *b) {
    return a->when == b->when && strcmp(a->id, b->id) == 0;
}

int gt_patients_visit_count(const gt_visits *visits, gt_patients patients) {
    int total = 0;
    for (int i = 0; i < patients.count; i++) {
        total += gt_visit_count(visits, patients.indices[i]);
    }
    return total;
}

gt_patients gt_patients_limit(const gt_visits *visits, gt_patients patients, int limit) {
    int count = 0;
    int total = 0;
    while (count < patients.count && total < limit) {
        total += gt_visit_count(visits, patients.indices[count]);
        count++;
    }
    return (gt_patients){.count = count, .indices = patients.indices};
}

int gt_visits_find(const gt_visits *visits, const char *id) {
    int low = 0;
    int high = visits->patient_count;
    while (low < high) {
        const int middle = (low + high) / 2;
        const int order = strcmp(id, gt_patient_visits(visits, middle)->id);
        if (order == 0) {
            return middle;
        }
        if (order < 0) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return -1;
}

gt_status gt_visits_locate(const gt_visits *visits, const char *id, int number, int *index,
                           gt_error *error) {
    const int patient = gt_visits_find(visits, id);
    const int count = patient < 0 ? 0 : gt_visit_count(visits, patient);
    if (patient < 0 || number > count) {
        return GT_REFUSE(error, "%s has %d visits of patient \"%s\"; check --patient and --visit",
                         visits->path, count, id);
    }
    *index = visits->starts[patient] + number - 1;
    return GT_OK;
}

void gt_visits_free(gt_visits *visits) {
    gt_text_free(&visits->notes);
    gt_arena_free(&visits->arena);
}
