#include "clinical/reading/visit_loader.h"

#include "clinical/reading/data_checks.h"
#include "clinical/reading/duplicate_visits.h"
#include "clinical/reading/named_trends.h"
#include "clinical/reading/time_column.h"
#include "clinical/reading/visit_cells.h"
#include "table/columns.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    gt_visit_source *source;
    gt_visits *visits;
    gt_monitor *monitor;
    gt_time_column times;
    /* The visits' ids, times and cohorts are kept as text, in one allocation. */
    char *text;
    size_t text_size;
    size_t text_used;
} visit_loader;

/* Only columns of numbers may show whether the decimal mark is a point or a comma. */
static void focus_on_numeric_columns(gt_visit_source *source, const gt_schema *schema) {
    int columns[GT_MAX_OBSERVATIONS + 2] = {source->time};
    int count = 1;
    if (source->action >= 0) {
        columns[count++] = source->action;
    }
    for (int i = 0; i < schema->column_count; i++) {
        if (schema->columns[i].level_count == 0) {
            columns[count++] = source->columns[i];
        }
    }
    gt_table_focus(&source->table, columns, count);
}

static size_t cell_size(const gt_table *table, int column) {
    return strlen(gt_table_cell(table, column)) + 1;
}

/* The bytes of text that a visit keeps of the present row. */
static size_t row_text_size(const gt_visit_source *source) {
    size_t size = cell_size(&source->table, source->id) + cell_size(&source->table, source->time);
    if (source->cohort >= 0) {
        size += cell_size(&source->table, source->cohort);
    }
    return size;
}

/* The first pass. It sets visits->count, loader->times and loader->text_size. */
static gt_status check_rows(visit_loader *loader, gt_error *error) {
    gt_visit_source *source = loader->source;
    gt_visits *visits = loader->visits;
    gt_table *table = &source->table;
    for (;;) {
        bool found = false;
        GT_TRY(gt_table_next(table, &found, error));
        if (!found) {
            break;
        }
        if (visits->count == GT_MAX_VISITS) {
            return GT_REFUSE(error, "%s has over %d rows; take a sample of its patients",
                             visits->path, GT_MAX_VISITS);
        }
        const char *id = gt_table_cell(table, source->id);
        /* A model of the first release may have learnt from a patient named ".". */
        if (gt_is_missing(id) || (source->is_surveyed && strcmp(id, ".") == 0)) {
            return gt_table_refuse_cell(
                table, source->id, "but a visit needs its patient; fill it in or remove the row",
                error);
        }
        GT_TRY(gt_time_column_add(&loader->times, table, source->time, error));
        loader->text_size += row_text_size(source);
        GT_TRY(gt_monitor_advance(loader->monitor, 1, error));
        visits->count++;
    }
    if (visits->count == 0) {
        return GT_REFUSE(error, "%s has no rows under its header; add some", visits->path);
    }
    return GT_OK;
}

static const char *keep_cell(visit_loader *loader, int column) {
    const gt_table *table = &loader->source->table;
    const size_t size = cell_size(table, column);
    char *copy = &loader->text[loader->text_used];
    memcpy(copy, gt_table_cell(table, column), size);
    loader->text_used += size;
    return copy;
}

/* Moves to the next row, and reads the visit's id, time and cohort from it. */
static gt_status read_next_row(visit_loader *loader, gt_visit *visit, gt_error *error) {
    gt_visit_source *source = loader->source;
    bool found = false;
    GT_TRY(gt_table_next(&source->table, &found, error));
    if (!found || row_text_size(source) > loader->text_size - loader->text_used) {
        return GT_FAIL(error, "%s changed while it was read; try again", loader->visits->path);
    }
    visit->line = source->table.csv->line;
    visit->id = keep_cell(loader, source->id);
    visit->time = keep_cell(loader, source->time);
    if (source->cohort >= 0) {
        const bool is_missing =
            gt_missing_words_match(&source->missing, &source->table, source->cohort);
        visit->cohort = is_missing ? "" : keep_cell(loader, source->cohort);
    }
    if (loader->times.kind == GT_TIMES_NUMBERS) {
        return gt_table_number(&source->table, source->time, &visit->when, error);
    }
    /* The first pass has shown that this succeeds. */
    gt_read_time(visit->time, loader->visits->schema.dates, &visit->when);
    return GT_OK;
}

/* The second pass. */
static gt_status read_rows(visit_loader *loader, gt_error *error) {
    gt_visits *visits = loader->visits;
    const size_t width = 1 + (size_t)visits->schema.column_count;
    double *cells = gt_arena_alloc(&visits->arena, (size_t)visits->count, width * sizeof(double));
    loader->text = GT_NEW(&visits->arena, char, loader->text_size);
    visits->visits = GT_NEW(&visits->arena, gt_visit, visits->count);
    GT_TRY(gt_arena_check(&visits->arena, error));

    gt_cell_reader reader;
    GT_TRY(gt_cell_reader_init(&reader, loader->source, visits, error));
    for (int row = 0; row < visits->count; row++) {
        gt_visit *visit = &visits->visits[row];
        *visit = (gt_visit){.row = row, .cells = &cells[(size_t)row * width]};
        GT_TRY(read_next_row(loader, visit, error));
        GT_TRY(gt_cell_reader_read(&reader, visit->cells, error));
        GT_TRY(gt_monitor_advance(loader->monitor, 1, error));
    }
    return gt_cell_reader_finish(&reader, error);
}

static int by_patient_and_time(const void *first, const void *second) {
    const gt_visit *a = first;
    const gt_visit *b = second;
    const int order = strcmp(a->id, b->id);
    if (order != 0) {
        return order;
    }
    if (a->when != b->when) {
        return a->when < b->when ? -1 : 1;
    }
    return a->row - b->row;
}

/* A missing value is carried forward from the visit before, so a first visit needs a fill value. */
static gt_status check_first_visit(const gt_visits *visits, const gt_visit *visit,
                                   gt_error *error) {
    const gt_schema *schema = &visits->schema;
    for (int i = 0; i < schema->input_count; i++) {
        const gt_input input = schema->inputs[i];
        if (!gt_needs_fill(input.kind) || input.column == GT_ACTION_COLUMN) {
            continue;
        }
        const gt_column *column = &schema->columns[input.column];
        if (isnan(gt_visit_value(visit, input.column)) && isnan(column->fill)) {
            return GT_REFUSE(error,
                             "%s:%ld: column \"%s\" is missing at a first visit, and the model has "
                             "no value for that; fill it in, or give the rules a \"# fill:\" line",
                             visits->path, visit->line, column->name);
        }
    }
    return GT_OK;
}

static gt_status group_by_patient(gt_visits *visits, gt_error *error) {
    qsort(visits->visits, (size_t)visits->count, sizeof(gt_visit), by_patient_and_time);
    GT_TRY(gt_resolve_duplicates(visits, error));
    visits->starts = GT_NEW(&visits->arena, int, visits->count + 1);
    GT_TRY(gt_arena_check(&visits->arena, error));
    const gt_visit *previous = NULL;
    for (int index = 0; index < visits->count; index++) {
        gt_visit *visit = &visits->visits[index];
        visit->first = !previous || strcmp(visit->id, previous->id) != 0;
        if (visit->first) {
            visits->starts[visits->patient_count++] = index;
            GT_TRY(check_first_visit(visits, visit, error));
        }
        previous = visit;
    }
    visits->starts[visits->patient_count] = visits->count;
    return GT_OK;
}

gt_status gt_visits_load(gt_visits *visits, gt_visit_source *source,
                         const gt_table_settings *settings, gt_monitor *monitor, gt_error *error) {
    visit_loader loader = {.source = source, .visits = visits, .monitor = monitor};
    gt_monitor_begin(monitor, "checking", "rows", 0, 0);
    focus_on_numeric_columns(source, &visits->schema);
    GT_TRY(check_rows(&loader, error));
    gt_time_column_choose_kind(&loader.times, (gt_date_order)settings->dates, visits);
    GT_TRY(
        gt_time_column_choose_order(&loader.times, (gt_date_order)settings->dates, visits, error));

    gt_time_column_choose_unit(&loader.times, visits);

    gt_monitor_begin(monitor, "reading", "rows", 0, visits->count);
    gt_table_rewind(&source->table);
    GT_TRY(read_rows(&loader, error));
    GT_TRY(group_by_patient(visits, error));
    gt_note_empty_columns(visits);
    gt_note_missing_codes(visits);
    return gt_text_check(&visits->notes, error);
}

static bool table_has_column(const void *table, const char *name) {
    return gt_column_find(table, name) >= 0;
}

gt_status gt_visits_read(gt_visits *visits, const char *path, const gt_schema *schema,
                         const gt_spaces *spaces, bool needs_action,
                         const gt_table_settings *settings, gt_monitor *monitor, gt_error *error) {
    gt_visit_source source = {0};
    *visits =
        (gt_visits){.arena = visits->arena, .path = path, .schema = *schema, .spaces = *spaces};
    gt_status status = gt_visit_source_open(&source, visits, needs_action, settings, error);
    if (status == GT_OK) {
        status = gt_find_named_trends(&visits->schema, table_has_column, &source.table,
                                      &visits->arena, error);
    }
    if (status == GT_OK) {
        status = gt_visit_source_find_columns(&source, &visits->schema, error);
    }
    if (status == GT_OK) {
        status = gt_visits_load(visits, &source, settings, monitor, error);
    }
    gt_table_close(&source.table);
    return status;
}
