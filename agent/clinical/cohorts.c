#include "clinical/cohorts.h"

#include "base/floats.h"
#include "data/cuts.h"
#include "table/numbers.h"

#include <string.h>

enum { MAX_COHORTS = 256 };

/* A column of more different numbers than MAX_UNBANDED_VALUES is cut into bands at its quartiles,
 * rounded to BAND_DIGITS significant digits. */
enum { MAX_UNBANDED_VALUES = 10, BANDS = 4, BAND_DIGITS = 2 };

typedef struct {
    const char *name;
    int patients;
    int visits;
    gt_moments confidence;
    gt_moments path_entropy;
    gt_moments leaf_entropy;
    int flagged_visits[GT_AUDIT_FLAG_COUNT];
    int flagged_patients[GT_AUDIT_FLAG_COUNT];
} cohort_totals;

/* The first is all patients. The bands follow, if there are any, and then the cohorts that are
 * named by a value, in the order of their names. */
typedef struct {
    gt_cuts bands;
    int first_named;
    int count;
    cohort_totals *cohorts; /* [1 + MAX_COHORTS] */
} cohort_list;

/* A patient's first cell in the column that is not missing, or NULL. */
static const char *cohort_cell(const gt_visits *visits, int patient) {
    for (int index = visits->starts[patient]; index < visits->starts[patient + 1]; index++) {
        const char *cell = visits->visits[index].cohort;
        if (cell && !gt_is_missing(cell)) {
            return cell;
        }
    }
    return NULL;
}

/* NaN if the cell is no number. */
static double number_in(const char *cell) {
    double value = NAN;
    if (gt_read_number(cell, '.', &value) || gt_read_number(cell, ',', &value)) {
        return value;
    }
    return NAN;
}

/* It makes no cuts unless the column holds many different numbers and nothing else.
 * values: [patient_count], scratch memory */
static void find_bands(const gt_visits *visits, double *values, gt_cuts *bands) {
    bands->count = 0;
    int count = 0;
    for (int patient = 0; patient < visits->patient_count; patient++) {
        const char *cell = cohort_cell(visits, patient);
        if (!cell) {
            continue;
        }
        const double value = number_in(cell);
        if (isnan(value)) {
            return;
        }
        values[count++] = value;
    }
    /* This sorts the values, and makes a cut between each two that differ. */
    gt_cuts finest;
    gt_cuts_find(&finest, values, count, GT_MAX_CUTS);
    if (finest.count + 1 <= MAX_UNBANDED_VALUES) {
        return;
    }
    for (int band = 1; band < BANDS; band++) {
        const double cut = gt_round_to_digits(values[(int64_t)count * band / BANDS], BAND_DIGITS);
        if (bands->count == 0 || cut > bands->thresholds[bands->count - 1]) {
            bands->thresholds[bands->count++] = cut;
        }
    }
}

static const char *band_name(const gt_cuts *bands, int band, gt_arena *arena) {
    if (band == 0) {
        return gt_arena_format(arena, "up to %g", bands->thresholds[0]);
    }
    if (band == bands->count) {
        return gt_arena_format(arena, "over %g", bands->thresholds[band - 1]);
    }
    return gt_arena_format(arena, "over %g to %g", bands->thresholds[band - 1],
                           bands->thresholds[band]);
}

static gt_status init_cohorts(cohort_list *list, gt_visits *visits, gt_error *error) {
    double *values = GT_NEW(&visits->arena, double, visits->patient_count);
    list->cohorts = GT_NEW(&visits->arena, cohort_totals, 1 + MAX_COHORTS);
    GT_TRY(gt_arena_check(&visits->arena, error));
    find_bands(visits, values, &list->bands);
    const int band_count = list->bands.count > 0 ? list->bands.count + 1 : 0;
    list->cohorts[0].name = "all";
    for (int band = 0; band < band_count; band++) {
        list->cohorts[1 + band].name = band_name(&list->bands, band, &visits->arena);
    }
    list->first_named = 1 + band_count;
    list->count = list->first_named;
    return gt_arena_check(&visits->arena, error);
}

/* The cohort of a patient's cell, which may be NULL. It adds a new cohort if need be, and returns
 * NULL if there are too many. */
static cohort_totals *find_cohort(cohort_list *list, const char *cell) {
    cohort_totals *cohorts = list->cohorts;
    if (cell && list->bands.count > 0) {
        return &cohorts[1 + gt_cuts_bin(&list->bands, number_in(cell))];
    }
    const char *name = cell ? cell : "missing";
    int position = list->first_named;
    for (int i = list->first_named; i < list->count; i++) {
        if (gt_compare_names(cohorts[i].name, name) == 0) {
            return &cohorts[i];
        }
        if (strverscmp(cohorts[i].name, name) < 0) {
            position++;
        }
    }
    if (list->count > MAX_COHORTS) {
        return NULL;
    }
    memmove(&cohorts[position + 1], &cohorts[position],
            (size_t)(list->count - position) * sizeof *cohorts);
    list->count++;
    cohorts[position] = (cohort_totals){.name = name};
    return &cohorts[position];
}

static void add_patient(cohort_totals *cohort, const gt_visits *visits, int patient,
                        const gt_finding *findings) {
    int flagged_visits[GT_AUDIT_FLAG_COUNT] = {0};
    for (int index = visits->starts[patient]; index < visits->starts[patient + 1]; index++) {
        const gt_finding *finding = &findings[index];
        gt_moments_add(&cohort->confidence, finding->confidence);
        gt_moments_add(&cohort->path_entropy, finding->path_entropy);
        gt_moments_add(&cohort->leaf_entropy, finding->leaf_entropy);
        for (int flag = 0; flag < GT_AUDIT_FLAG_COUNT; flag++) {
            if (finding->flags[flag]) {
                flagged_visits[flag]++;
            }
        }
    }
    for (int flag = 0; flag < GT_AUDIT_FLAG_COUNT; flag++) {
        if (flagged_visits[flag] > 0) {
            cohort->flagged_visits[flag] += flagged_visits[flag];
            cohort->flagged_patients[flag]++;
        }
    }
    cohort->patients++;
    cohort->visits += gt_visit_count(visits, patient);
}

static json_t *cohort_to_json(const cohort_totals *cohort) {
    json_t *values = json_pack("{so si si so so so}", "cohort", gt_json_text(cohort->name),
                               "patients", cohort->patients, "visits", cohort->visits, "confidence",
                               gt_json_number(cohort->confidence.mean), "path_entropy",
                               gt_json_number(cohort->path_entropy.mean), "leaf_entropy",
                               gt_json_number(cohort->leaf_entropy.mean));
    for (int flag = 0; flag < GT_AUDIT_FLAG_COUNT; flag++) {
        /* In a format of Jansson, s+ joins two strings into one key. */
        const gt_word name = gt_choice_word(GT_AUDIT_FLAGS, flag);
        json_t *counts = json_pack("{si s+i}", name.text, cohort->flagged_visits[flag], name.text,
                                   "_patients", cohort->flagged_patients[flag]);
        values = gt_json_merge(values, counts);
    }
    return values;
}

gt_status gt_audit_cohorts(gt_visits *visits, const gt_finding *findings, json_t **cohorts,
                           gt_error *error) {
    const bool has_cohort_column = visits->visits[0].cohort != NULL;
    cohort_list list;
    GT_TRY(init_cohorts(&list, visits, error));
    for (int patient = 0; patient < visits->patient_count; patient++) {
        add_patient(&list.cohorts[0], visits, patient, findings);
        if (!has_cohort_column) {
            continue;
        }
        cohort_totals *cohort = find_cohort(&list, cohort_cell(visits, patient));
        if (!cohort) {
            return GT_REFUSE(error, "--by makes over %d cohorts; choose a column with fewer values",
                             MAX_COHORTS);
        }
        add_patient(cohort, visits, patient, findings);
    }
    *cohorts = json_array();
    for (int i = 0; i < list.count; i++) {
        if (list.cohorts[i].patients > 0) {
            *cohorts = gt_json_append(*cohorts, cohort_to_json(&list.cohorts[i]));
        }
    }
    return GT_OK;
}

/* The cell is blank if the model has no such figure. */
static void add_mean(gt_text *text, const json_t *cohort, const char *key, int width) {
    const int digits_width = 5; /* as in 0.123 */
    const double mean = gt_json_get_number(cohort, key);
    if (isnan(mean)) {
        gt_text_add(text, " %*s", width, "");
    } else {
        gt_text_add(text, " %*s%5.3f", width - digits_width, "", mean);
    }
}

/* The share of the cohort's visits that have a flag. The width includes the percent sign. */
static void add_percentage(gt_text *text, const json_t *cohort, const char *key, int width) {
    gt_text_add(text, " %*.1f%%", width - 1,
                100 * gt_json_get_number(cohort, key) / gt_json_get_number(cohort, "visits"));
}

void gt_cohorts_describe(const json_t *cohorts, gt_text *text) {
    gt_text_add(text, "%-20s %8s %8s %10s %12s %12s %9s %6s %9s\n", "Cohort", "Patients", "Visits",
                "Confidence", "Path entropy", "Leaf entropy", "Anomalous", "Late", "Low-value");
    for (size_t i = 0; i < json_array_size(cohorts); i++) {
        const json_t *cohort = json_array_get(cohorts, i);
        gt_text_add(text, "%-20s %8.0f %8.0f", gt_json_get_text(cohort, "cohort"),
                    gt_json_get_number(cohort, "patients"), gt_json_get_number(cohort, "visits"));
        add_mean(text, cohort, "confidence", 10);
        add_mean(text, cohort, "path_entropy", 12);
        add_mean(text, cohort, "leaf_entropy", 12);
        add_percentage(text, cohort, "anomalous", 9);
        add_percentage(text, cohort, "late", 6);
        add_percentage(text, cohort, "low_value", 9);
        gt_text_add(text, "\n");
    }
}
