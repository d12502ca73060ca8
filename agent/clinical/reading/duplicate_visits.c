#include "clinical/reading/duplicate_visits.h"

#include "base/moments.h"
#include "clinical/reading/long_format.h"

#include <math.h>

static bool is_averaged(const gt_visits *visits, int column) {
    if (visits->schema.duplicates != GT_DUPLICATES_MEAN) {
        return false;
    }
    if (column == GT_ACTION_COLUMN) {
        return visits->spaces.continuous;
    }
    return visits->schema.columns[column].level_count == 0;
}

/* Merges the values that are not missing into the first row. rows: [count] */
static void merge_rows(const gt_visits *visits, gt_visit *rows, int count) {
    for (int column = GT_ACTION_COLUMN; column < visits->schema.column_count; column++) {
        gt_moments values = {0};
        double last = NAN;
        for (int i = 0; i < count; i++) {
            if (!isnan(gt_visit_value(&rows[i], column))) {
                last = gt_visit_value(&rows[i], column);
                gt_moments_add(&values, last);
            }
        }
        rows->cells[1 + column] =
            values.count > 1 && is_averaged(visits, column) ? values.mean : last;
    }
}

/* How many rows from `first` on are of one visit. */
static int count_rows(const gt_visits *visits, int first) {
    int end = first + 1;
    while (end < visits->count && gt_is_same_visit(&visits->visits[first], &visits->visits[end])) {
        end++;
    }
    return end - first;
}

static gt_status refuse_duplicate(const gt_visits *visits, const gt_visit *rows, gt_error *error) {
    GT_TRY(gt_refuse_long_format(visits, error));
    return GT_REFUSE(
        error,
        "%s:%ld: patient \"%.60s\" has a duplicate visit at \"%.60s\", as on line %ld; "
        "tell their times apart, or add --duplicates last, mean or keep",
        visits->path, rows[1].line, rows[1].id, rows[1].time, rows[0].line);
}

gt_status gt_resolve_duplicates(gt_visits *visits, gt_error *error) {
    const gt_duplicate_rule rule = visits->schema.duplicates;
    visits->row_count = visits->count;
    visits->visit_of_row = GT_NEW(&visits->arena, int, visits->row_count);
    GT_TRY(gt_arena_check(&visits->arena, error));
    int kept = 0;
    for (int first = 0; first < visits->row_count;) {
        gt_visit *rows = &visits->visits[first];
        const int count = rule == GT_DUPLICATES_KEEP ? 1 : count_rows(visits, first);
        if (count > 1) {
            if (rule == GT_DUPLICATES_REFUSE) {
                return refuse_duplicate(visits, rows, error);
            }
            merge_rows(visits, rows, count);
        }
        for (int i = 0; i < count; i++) {
            visits->visit_of_row[rows[i].row] = kept;
        }
        visits->visits[kept++] = rows[0];
        first += count;
    }
    visits->count = kept;
    if (kept < visits->row_count) {
        gt_text_add(&visits->notes,
                    "%s: rows that were merged into a visit of the same patient and time: %d\n",
                    visits->path, visits->row_count - kept);
    }
    return GT_OK;
}
