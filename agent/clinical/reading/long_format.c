#include "clinical/reading/long_format.h"

#include <string.h>

#define CAUSE "the table seems to have one measurement a row, named in column \"%s\""
#define REMEDY                                                                                     \
    "give each visit one row and each measurement a column, as pandas' pivot_table() does"

static const char *find_any(const gt_table *table, const char *const *names, int count) {
    for (int i = 0; i < count; i++) {
        const int column = gt_table_find(table, names[i]);
        if (column >= 0) {
            return table->names[column];
        }
    }
    return NULL;
}

void gt_warn_of_long_format(const gt_table *table, gt_status status, gt_error *error) {
    /* These are the names in pandas, tidyr, MIMIC, eICU and OMOP, and their like. */
    static const char *const KEYS[] = {
        "variable", "name",      "measurement", "parameter",
        "test",     "test_name", "lab",         "lab_name",
        "labname",  "analyte",   "item",        "itemid",
        "label",    "code",      "loinc",       "measurement_concept_id"};
    static const char *const VALUES[] = {"value",        "valuenum",  "result",
                                         "result_value", "labresult", "value_as_number"};
    const char *key = find_any(table, KEYS, GT_COUNT(KEYS));
    if (!key || !find_any(table, VALUES, GT_COUNT(VALUES))) {
        return;
    }
    if (status == GT_OK) {
        gt_text_add(table->notes, "%s: warning: " CAUSE "; if so, " REMEDY "\n", table->path, key);
    } else if (status == GT_BAD_INPUT && error && !strstr(error->message, REMEDY)) {
        gt_error_set(error, "%s. But " CAUSE "; if so, first " REMEDY, error->message, key);
    }
}

static bool names_measurements(const gt_visits *visits, int column) {
    int repeats = 0;
    int differences = 0;
    for (int index = 1; index < visits->count; index++) {
        const gt_visit *visit = &visits->visits[index];
        if (gt_is_same_visit(visit, visit - 1)) {
            repeats++;
            const double difference =
                gt_visit_value(visit, column) - gt_visit_value(visit - 1, column);
            if (difference < 0 || difference > 0) {
                differences++;
            }
        }
    }
    return repeats > visits->count / 3 && differences > 0.9 * repeats;
}

gt_status gt_refuse_long_format(const gt_visits *visits, gt_error *error) {
    for (int i = 0; i < visits->schema.column_count; i++) {
        const gt_column *column = &visits->schema.columns[i];
        if (column->level_count > 0 && names_measurements(visits, i)) {
            return GT_REFUSE(error, "%s: " CAUSE "; " REMEDY ", or else see --duplicates",
                             visits->path, column->name);
        }
    }
    return GT_OK;
}
