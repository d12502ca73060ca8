#include "clinical/folds.h"

#include <math.h>
#include <string.h>

enum { MOST_FOLDS = 100 };

static gt_status read_fold(gt_folds *folds, gt_visits *visits, const gt_table *table, int patient,
                           int column, gt_error *error) {
    const char *name = gt_table_cell(table, column);
    int fold = 0;
    while (fold < folds->count && strcmp(folds->names[fold], name) != 0) {
        fold++;
    }
    if (gt_is_missing(name) || fold == MOST_FOLDS) {
        return gt_table_refuse(table, column,
                               "but each patient needs one of up to 100 folds; mend it", error);
    }
    if (folds->of[patient] >= 0 && folds->of[patient] != fold) {
        return gt_table_refuse(table, column, "but this patient has another fold above; keep one",
                               error);
    }
    if (fold == folds->count) {
        folds->names[folds->count++] = gt_arena_copy(&visits->arena, name);
    }
    folds->of[patient] = fold;
    return gt_arena_check(&visits->arena, error);
}

static gt_status read_file(gt_folds *folds, gt_visits *visits, const gt_settings *settings,
                           gt_table *table, gt_error *error) {
    const char *const expected[] = {visits->schema.id, "fold"};
    GT_TRY(gt_table_open(table, settings->dataset.folds, expected, 2, &settings->table,
                         &visits->notes, error));
    const int own_id = gt_table_find(table, expected[0]);
    const int id = own_id >= 0 ? own_id : gt_table_find(table, "id");
    const int column = gt_table_find(table, "fold");
    if (id < 0 || column < 0) {
        return gt_table_lacks(table, expected[id >= 0],
                              "a file of folds needs the patient's id and its fold", error);
    }
    for (bool found = true; found;) {
        GT_TRY(gt_table_next(table, &found, error));
        const int patient = found ? gt_visits_find(visits, gt_table_cell(table, id)) : -1;
        GT_TRY(patient >= 0 ? read_fold(folds, visits, table, patient, column, error) : GT_OK);
    }
    for (int patient = 0; patient < visits->patient_count; patient++) {
        if (folds->of[patient] < 0) {
            return GT_REFUSE(error, "%s gives no fold to patient \"%.60s\"; add a row",
                             settings->dataset.folds, visits->visits[visits->starts[patient]].id);
        }
    }
    return folds->count >= 2 ? GT_OK
                             : GT_REFUSE(error, "%s has one fold only; make two or more",
                                         settings->dataset.folds);
}

/* Puts the folds in the order of their names, so that the order of the file's rows changes nothing.
 */
static void sort_folds(gt_folds *folds, int patients) {
    const char *names[MOST_FOLDS];
    int ranks[MOST_FOLDS] = {0};
    memcpy(names, folds->names, sizeof names);
    for (int fold = 0; fold < folds->count; fold++) {
        for (int other = 0; other < folds->count; other++) {
            ranks[fold] += strverscmp(names[other], names[fold]) < 0;
        }
        folds->names[ranks[fold]] = names[fold];
    }
    for (int patient = 0; patient < patients; patient++) {
        folds->of[patient] = ranks[folds->of[patient]];
    }
}

gt_status gt_folds_make(gt_folds *folds, gt_visits *visits, const gt_settings *settings,
                        gt_random random, gt_error *error) {
    const int patients = visits->patient_count;
    *folds = (gt_folds){0, GT_NEW(&visits->arena, const char *, MOST_FOLDS),
                        GT_NEW(&visits->arena, int, patients),
                        GT_NEW(&visits->arena, int32_t, patients)};
    GT_TRY(gt_arena_check(&visits->arena, error));
    memset(folds->of, -1, (size_t)patients * sizeof *folds->of);
    gt_random_permutation(&random, folds->order, patients);
    double count = settings->dataset.test_share > 0;
    if (settings->dataset.folds && !gt_parse_number(settings->dataset.folds, &count)) {
        gt_table table;
        const gt_status status = read_file(folds, visits, settings, &table, error);
        gt_table_close(&table);
        if (status == GT_OK) {
            sort_folds(folds, patients);
        }
        return status;
    }
    if (settings->dataset.folds &&
        (count != floor(count) || count < 2 || count > GT_MIN(MOST_FOLDS, patients))) {
        return GT_REFUSE(error,
                         "--folds is %s, but must be a file, or a whole number from 2 to %d and at "
                         "most the %d patients",
                         settings->dataset.folds, MOST_FOLDS, patients);
    }
    if (count == 1 && patients < 2) {
        return GT_REFUSE(
            error, "%s has one patient, and so none to score on; check --id, or add --test-share 0",
            visits->path);
    }
    folds->count = (int)count;
    const double held = settings->dataset.folds
                            ? patients
                            : fmin(patients - 1, ceil(settings->dataset.test_share * patients));
    for (int at = 0; at < held; at++) {
        folds->of[folds->order[at]] = at % folds->count;
    }
    for (int fold = 0; fold < folds->count; fold++) {
        folds->names[fold] =
            settings->dataset.folds ? gt_arena_format(&visits->arena, "%d", fold) : "test";
    }
    return gt_arena_check(&visits->arena, error);
}

gt_status gt_folds_split(const gt_folds *folds, const gt_visits *visits, int fold,
                         double validation_share, gt_arena *arena, gt_split *split,
                         gt_error *error) {
    int32_t *lists[] = {GT_NEW(arena, int32_t, visits->patient_count),
                        GT_NEW(arena, int32_t, visits->patient_count)};
    int counts[2] = {0};
    GT_TRY(gt_arena_check(arena, error));
    for (int at = 0; at < visits->patient_count; at++) {
        const int held = fold >= 0 && folds->of[folds->order[at]] == fold;
        lists[held][counts[held]++] = folds->order[at];
    }
    const int spared = (int)(validation_share * counts[0]);
    *split = (gt_split){{counts[0], lists[0]},
                        {counts[0] - spared, lists[0] + spared},
                        {spared > 0 ? spared : counts[0], lists[0]},
                        {counts[1], lists[1]}};
    return GT_OK;
}
