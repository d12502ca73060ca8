#include "clinical/folds.h"

#include <math.h>
#include <string.h>

enum { MAX_FOLDS = 100 };

/* Puts a patient into the fold that the table's present row names, which may be a new one. */
static gt_status read_patient_fold(gt_folds *folds, const gt_table *table, int column, int patient,
                                   gt_arena *arena, gt_error *error) {
    const char *name = gt_csv_unescape(gt_table_cell(table, column));
    int fold = 0;
    while (fold < folds->count && strcmp(folds->names[fold], name) != 0) {
        fold++;
    }
    if (gt_is_missing(name) || fold == MAX_FOLDS) {
        return gt_table_refuse_cell(
            table, column, "but each patient needs one of up to 100 folds; mend it", error);
    }
    const int earlier_fold = folds->fold_of_patient[patient];
    if (earlier_fold != GT_NO_FOLD && earlier_fold != fold) {
        return gt_table_refuse_cell(table, column,
                                    "but this patient has another fold above; keep one", error);
    }
    if (fold == folds->count) {
        folds->names[folds->count++] = gt_arena_copy(arena, name);
    }
    folds->fold_of_patient[patient] = fold;
    return gt_arena_check(arena, error);
}

/* Rows of patients who are not among the visits are skipped. */
static gt_status read_fold_rows(gt_folds *folds, gt_visits *visits, gt_table *table,
                                gt_error *error) {
    int id_column = gt_table_find(table, visits->schema.id);
    if (id_column < 0) {
        id_column = gt_table_find(table, "id");
    }
    const int fold_column = gt_table_find(table, "fold");
    if (id_column < 0 || fold_column < 0) {
        return gt_table_refuse_missing_column(table, id_column < 0 ? visits->schema.id : "fold",
                                              "a file of folds needs the patient's id and its fold",
                                              error);
    }
    for (;;) {
        bool found = false;
        GT_TRY(gt_table_next(table, &found, error));
        if (!found) {
            return GT_OK;
        }
        const char *id = gt_table_cell(table, id_column);
        int patient = gt_visits_find(visits, id);
        if (patient < 0) {
            patient = gt_visits_find(visits, gt_csv_unescape(id));
        }
        if (patient >= 0) {
            GT_TRY(read_patient_fold(folds, table, fold_column, patient, &visits->arena, error));
        }
    }
}

/* Renumbers the folds in the order of their names, so that the order of the file's rows changes
 * nothing. */
static void sort_folds(gt_folds *folds, int patient_count) {
    const char *names[MAX_FOLDS];
    int ranks[MAX_FOLDS] = {0};
    memcpy(names, folds->names, sizeof names);
    for (int fold = 0; fold < folds->count; fold++) {
        for (int other = 0; other < folds->count; other++) {
            if (strverscmp(names[other], names[fold]) < 0) {
                ranks[fold]++;
            }
        }
        folds->names[ranks[fold]] = names[fold];
    }
    for (int patient = 0; patient < patient_count; patient++) {
        folds->fold_of_patient[patient] = ranks[folds->fold_of_patient[patient]];
    }
}

static gt_status read_folds_file(gt_folds *folds, gt_visits *visits, const char *path,
                                 const gt_table_settings *settings, gt_error *error) {
    const char *const expected[] = {visits->schema.id, "fold"};
    gt_table table;
    gt_status status =
        gt_table_open(&table, path, expected, GT_COUNT(expected), settings, &visits->notes, error);
    if (status == GT_OK) {
        status = read_fold_rows(folds, visits, &table, error);
    }
    gt_table_close(&table);
    GT_TRY(status);

    for (int patient = 0; patient < visits->patient_count; patient++) {
        if (folds->fold_of_patient[patient] == GT_NO_FOLD) {
            return GT_REFUSE(error, "%s gives no fold to patient \"%.60s\"; add a row", path,
                             gt_patient_visits(visits, patient)->id);
        }
    }
    if (folds->count < 2) {
        return GT_REFUSE(error, "%s has one fold only; make two or more", path);
    }
    sort_folds(folds, visits->patient_count);
    return GT_OK;
}

/* `count` is the number that `option`, the text of --folds, stands for. */
static gt_status make_random_folds(gt_folds *folds, gt_visits *visits, double count,
                                   const char *option, gt_error *error) {
    const int patient_count = visits->patient_count;
    if (count != floor(count) || count < 2 || count > GT_MIN(MAX_FOLDS, patient_count)) {
        return GT_REFUSE(error,
                         "--folds is %s, but must be a file, or a whole number from 2 to %d and at "
                         "most the %d patients",
                         option, MAX_FOLDS, patient_count);
    }
    folds->count = (int)count;
    for (int i = 0; i < patient_count; i++) {
        folds->fold_of_patient[folds->shuffled[i]] = i % folds->count;
    }
    for (int fold = 0; fold < folds->count; fold++) {
        folds->names[fold] = gt_arena_format(&visits->arena, "%d", fold);
    }
    return gt_arena_check(&visits->arena, error);
}

/* At least one patient is held out, and at least one is left to train on. */
static gt_status make_test_fold(gt_folds *folds, const gt_visits *visits, double test_share,
                                gt_error *error) {
    const int patient_count = visits->patient_count;
    if (patient_count < 2) {
        return GT_REFUSE(
            error, "%s has one patient, and so none to score on; check --id, or add --test-share 0",
            visits->path);
    }
    folds->count = 1;
    folds->names[0] = "test";
    const int test_count = (int)fmin(patient_count - 1, ceil(test_share * patient_count));
    for (int i = 0; i < test_count; i++) {
        folds->fold_of_patient[folds->shuffled[i]] = 0;
    }
    return GT_OK;
}

gt_status gt_folds_make(gt_folds *folds, gt_visits *visits, const gt_dataset_settings *settings,
                        const gt_table_settings *table_settings, gt_random random,
                        gt_error *error) {
    const int patient_count = visits->patient_count;
    *folds = (gt_folds){
        .names = GT_NEW(&visits->arena, const char *, MAX_FOLDS),
        .fold_of_patient = GT_NEW(&visits->arena, int, patient_count),
        .shuffled = GT_NEW(&visits->arena, int32_t, patient_count),
    };
    GT_TRY(gt_arena_check(&visits->arena, error));
    for (int patient = 0; patient < patient_count; patient++) {
        folds->fold_of_patient[patient] = GT_NO_FOLD;
    }
    gt_random_permutation(&random, folds->shuffled, patient_count);

    if (settings->folds) {
        double count = 0;
        if (gt_parse_number(settings->folds, &count)) {
            return make_random_folds(folds, visits, count, settings->folds, error);
        }
        return read_folds_file(folds, visits, settings->folds, table_settings, error);
    }
    if (settings->test_share > 0) {
        return make_test_fold(folds, visits, settings->test_share, error);
    }
    return GT_OK;
}

gt_status gt_folds_split(const gt_folds *folds, const gt_visits *visits, int fold,
                         double validation_share, gt_arena *arena, gt_split *split,
                         gt_error *error) {
    int32_t *seen = GT_NEW(arena, int32_t, visits->patient_count);
    int32_t *test = GT_NEW(arena, int32_t, visits->patient_count);
    GT_TRY(gt_arena_check(arena, error));
    int seen_count = 0;
    int test_count = 0;
    for (int i = 0; i < visits->patient_count; i++) {
        const int32_t patient = folds->shuffled[i];
        if (fold != GT_NO_FOLD && folds->fold_of_patient[patient] == fold) {
            test[test_count++] = patient;
        } else {
            seen[seen_count++] = patient;
        }
    }
    const int validation_count = (int)(validation_share * seen_count);
    *split = (gt_split){
        .seen = {seen_count, seen},
        .training = {seen_count - validation_count, &seen[validation_count]},
        .validation = {validation_count, seen},
        .test = {test_count, test},
    };
    if (validation_count == 0) {
        split->validation = split->training;
    }
    return GT_OK;
}

void gt_folds_to_csv(const gt_folds *folds, const gt_visits *visits, gt_text *text) {
    gt_text_add(text, "id,fold\n");
    for (int patient = 0; patient < visits->patient_count; patient++) {
        const int fold = folds->fold_of_patient[patient];
        gt_csv_add_cell(text, "", gt_patient_visits(visits, patient)->id);
        gt_text_add(text, ",");
        gt_csv_add_cell(text, "", fold == GT_NO_FOLD ? "train" : folds->names[fold]);
        gt_text_add(text, "\n");
    }
}
