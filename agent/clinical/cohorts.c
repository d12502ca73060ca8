/* An audit's findings, counted by cohort. */
#include "base/floats.h"
#include "clinical/audit.h"
#include "data/cuts.h"
#include "table/numbers.h"

#include <string.h>

/* A column of more different numbers than FEW_NUMBERS is cut into BANDS. */
enum { MOST_COHORTS = 256, FEW_NUMBERS = 10, BANDS = 4 };

typedef struct {
    const char *name;
    int patients, visits;
    gt_moments means[3]; /* confidence, and the two entropies */
    int flagged[GT_FINDING_KINDS], patients_flagged[GT_FINDING_KINDS];
} cohort;

/* A patient's first cell that is not missing, or NULL. */
static const char *cohort_cell(const gt_visits *visits, int patient) {
    for (int index = visits->starts[patient]; index < visits->starts[patient + 1]; index++) {
        const char *cell = visits->visits[index].cohort;
        if (cell && !gt_is_missing(cell)) {
            return cell;
        }
    }
    return NULL;
}

static double number_in(const char *cell) {
    double value = NAN;
    return cell && (gt_read_number(cell, '.', &value) || gt_read_number(cell, ',', &value)) ? value
                                                                                            : NAN;
}

/* No cuts unless the column holds many different numbers and nothing else. values: [patient_count]
 */
static void find_bands(const gt_visits *visits, double *values, gt_cuts *bands) {
    int count = 0;
    bands->count = 0;
    for (int patient = 0; patient < visits->patient_count; patient++) {
        const char *cell = cohort_cell(visits, patient);
        if (cell && isnan(values[count++] = number_in(cell))) {
            return;
        }
    }
    gt_cuts_find(bands, values, count, GT_MOST_CUTS);
    const bool many = bands->count >= FEW_NUMBERS;
    bands->count = 0;
    for (int band = 1; many && band < BANDS; band++) {
        const double cut = gt_to_digits(values[(int64_t)count * band / BANDS], 2);
        if (bands->count == 0 || cut > bands->at[bands->count - 1]) {
            bands->at[bands->count++] = cut;
        }
    }
}

static const char *band_name(const gt_cuts *bands, int band, gt_arena *arena) {
    return band == 0 ? gt_arena_format(arena, "up to %g", bands->at[0])
           : band == bands->count
               ? gt_arena_format(arena, "over %g", bands->at[band - 1])
               : gt_arena_format(arena, "over %g to %g", bands->at[band - 1], bands->at[band]);
}

static void add_patient(cohort *own, const gt_visits *visits, int patient,
                        const gt_finding *findings) {
    bool flagged[GT_FINDING_KINDS] = {false};
    for (int index = visits->starts[patient]; index < visits->starts[patient + 1]; index++) {
        const gt_finding *finding = &findings[index];
        const double values[] = {finding->confidence, finding->path_entropy, finding->leaf_entropy};
        for (int i = 0; i < GT_COUNT(values); i++) {
            gt_moments_add(&own->means[i], values[i]);
        }
        for (int kind = 0; kind < GT_FINDING_KINDS; kind++) {
            own->flagged[kind] += finding->flags[kind];
            own->patients_flagged[kind] += finding->flags[kind] && !flagged[kind];
            flagged[kind] |= finding->flags[kind];
        }
    }
    own->patients++;
    own->visits += gt_visit_count(visits, patient);
}

static json_t *cohort_to_json(const cohort *own) {
    json_t *values = json_pack(
        "{so si si so so so}", "cohort", gt_json_text(own->name), "patients", own->patients,
        "visits", own->visits, "confidence", gt_json_number(own->means[0].mean), "path_entropy",
        gt_json_number(own->means[1].mean), "leaf_entropy", gt_json_number(own->means[2].mean));
    for (int kind = 0; kind < GT_FINDING_KINDS; kind++) {
        const gt_word name = gt_choice_word(GT_FINDINGS, kind);
        values =
            gt_json_merge(values, json_pack("{si s+i}", name.text, own->flagged[kind], name.text,
                                            "_patients", own->patients_flagged[kind]));
    }
    return values;
}

/* Cohorts past the first `fixed` stay in the order of their names. Returns NULL if there is no
 * room. */
static cohort *find_cohort(cohort *cohorts, int *count, int fixed, const char *name) {
    int at = fixed;
    for (int other = fixed; other < *count; other++) {
        if (gt_compare_names(cohorts[other].name, name) == 0) {
            return &cohorts[other];
        }
        at += strverscmp(cohorts[other].name, name) < 0;
    }
    if (*count > MOST_COHORTS) {
        return NULL;
    }
    memmove(&cohorts[at + 1], &cohorts[at], (size_t)((*count)++ - at) * sizeof *cohorts);
    cohorts[at] = (cohort){name};
    return &cohorts[at];
}

gt_status gt_audit_cohorts(gt_visits *visits, const gt_finding *findings, json_t **cohorts,
                           gt_error *error) {
    cohort *all = GT_NEW(&visits->arena, cohort, 1 + MOST_COHORTS);
    double *values = GT_NEW(&visits->arena, double, visits->patient_count);
    GT_TRY(gt_arena_check(&visits->arena, error));
    gt_cuts bands;
    find_bands(visits, values, &bands);
    const int fixed = 1 + (bands.count > 0 ? bands.count + 1 : 0);
    for (int i = 0; i < fixed; i++) {
        all[i].name = i == 0 ? "all" : band_name(&bands, i - 1, &visits->arena);
    }
    int count = fixed;
    for (int patient = 0; patient < visits->patient_count; patient++) {
        const char *cell = cohort_cell(visits, patient);
        add_patient(all, visits, patient, findings);
        if (!visits->visits->cohort) {
            continue;
        }
        cohort *own = cell && bands.count > 0
                          ? &all[1 + gt_cuts_bin(&bands, number_in(cell))]
                          : find_cohort(all, &count, fixed, cell ? cell : "missing");
        if (!own) {
            return GT_REFUSE(error, "--by makes over %d cohorts; choose a column with fewer values",
                             MOST_COHORTS);
        }
        add_patient(own, visits, patient, findings);
    }
    *cohorts = json_array();
    for (int i = 0; i < count; i++) {
        *cohorts =
            all[i].patients > 0 ? gt_json_append(*cohorts, cohort_to_json(&all[i])) : *cohorts;
    }
    return gt_arena_check(&visits->arena, error);
}

void gt_audit_describe(const json_t *cohorts, gt_text *text) {
    gt_text_add(text, "%-20s %8s %8s %10s %12s %12s %9s %6s %9s\n", "Cohort", "Patients", "Visits",
                "Confidence", "Path entropy", "Leaf entropy", "Anomalous", "Late", "Low-value");
    for (size_t i = 0; i < json_array_size(cohorts); i++) {
        const json_t *own = json_array_get(cohorts, i);
        const double visits = gt_json_get_number(own, "visits");
        gt_text_add(text, "%-20s %8.0f %8.0f", gt_json_get_text(own, "cohort"),
                    gt_json_get_number(own, "patients"), visits);
        for (int mean = 0; mean < 3; mean++) {
            const double value = gt_json_get_number(
                own, gt_choice_word("confidence|path_entropy|leaf_entropy", mean).text);
            gt_text_add(text, isnan(value) ? " %*s" : " %*s%5.3f",
                        (mean ? 12 : 10) - (isnan(value) ? 0 : 5), "", value);
        }
        for (int kind = 0; kind < GT_FINDING_KINDS; kind++) {
            gt_text_add(text, " %*.1f%%", kind == GT_LATE ? 5 : 8,
                        100 * gt_json_get_number(own, gt_choice_word(GT_FINDINGS, kind).text) /
                            visits);
        }
        gt_text_add(text, "\n");
    }
}
