#include "clinical/visit_source.h"

#include "table/columns.h"
#include "table/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static gt_status require(const gt_table *table, const char *name, const char *remedy, int *column,
                         gt_error *error) {
    *column = gt_column_find(table, name);
    return *column >= 0 ? GT_OK : gt_table_lacks(table, name, remedy, error);
}

gt_status gt_source_open(gt_visit_source *source, gt_visits *visits, bool needs_action,
                         const gt_table_settings *settings, gt_error *error) {
    gt_schema *schema = &visits->schema;
    gt_table *table = &source->table;
    schema->id = settings->id ? settings->id : schema->id;
    schema->time = settings->time ? settings->time : schema->time;
    schema->action = settings->action ? settings->action : schema->action;
    const char *const expected[] = {schema->id ? schema->id : "id",
                                    schema->time ? schema->time : "time", schema->action};
    GT_TRY(gt_table_open(table, visits->path, expected, GT_COUNT(expected), settings,
                         &visits->notes, error));
    /* A model of a task is scored on episodes, unless the table is one of patients. */
    schema->id = !schema->id && gt_table_find(table, "episode") >= 0 ? "episode" : expected[0];
    schema->time = !schema->time && gt_table_find(table, "step") >= 0 ? "step" : expected[1];
    GT_TRY(require(table, schema->id, "name the patients' column with --id", &source->id, error));
    GT_TRY(
        require(table, schema->time, "name the visits' column with --time", &source->time, error));
    source->action = gt_column_find(table, schema->action);
    source->cohort = -1;
    for (int i = 0; i < schema->input_count; i++) {
        needs_action |= schema->inputs[i].column == GT_ACTION_COLUMN;
    }
    if (needs_action && source->action < 0) {
        return gt_table_lacks(table, schema->action,
                              "name the recorded decisions' column with --action", error);
    }
    if (source->id == source->time || source->id == source->action ||
        source->time == source->action) {
        return GT_REFUSE(error, "--id, --time and --action must name three different columns");
    }
    return settings->cohort_column
               ? require(table, settings->cohort_column, "check --by", &source->cohort, error)
               : GT_OK;
}

enum { NUMBERS, CLOCKS, DATES, ORDERS = GT_YEAR_FIRST + 1 };

typedef struct {
    int kind;
    long lines[ORDERS]; /* the first that cannot be read in each; for auto, that is in doubt */
    gt_word cells[ORDERS];
    gt_word short_year; /* a date that reads otherwise with its year first */
    size_t text_bytes;  /* that the visits keep */
} time_scan;

static size_t kept_bytes(const gt_table *table, int column) {
    return column >= 0 ? strlen(gt_table_cell(table, column)) + 1 : 0;
}

static gt_status scan_time(const gt_visit_source *source, bool first, time_scan *scan,
                           gt_error *error) {
    const gt_table *table = &source->table;
    const char *cell = gt_table_cell(table, source->time);
    double seconds[ORDERS] = {0};
    bool fails[ORDERS] = {false};
    const bool number = gt_read_number(cell, '.', seconds) || gt_read_number(cell, ',', seconds);
    for (int order = GT_DAY_FIRST; !number && order < ORDERS; order++) {
        fails[order] = !gt_read_time(cell, (gt_date_order)order, &seconds[order]);
    }
    fails[GT_DATES_AUTO] = seconds[GT_DAY_FIRST] != seconds[GT_MONTH_FIRST];
    const int kind = number ? NUMBERS : gt_is_clock(cell) ? CLOCKS : DATES;
    scan->kind = first ? kind : scan->kind;
    if (!fails[GT_YEAR_FIRST] && seconds[GT_YEAR_FIRST] != seconds[GT_DAY_FIRST] &&
        seconds[GT_YEAR_FIRST] != seconds[GT_MONTH_FIRST]) {
        gt_format(scan->short_year.text, sizeof scan->short_year, "%s", cell);
    }
    if (fails[GT_DAY_FIRST] && fails[GT_MONTH_FIRST] && fails[GT_YEAR_FIRST]) {
        return gt_table_refuse(table, source->time,
                               "which is neither a number nor a date such as 2024-01-31 08:30; "
                               "mend it, or remove the row",
                               error);
    }
    if (scan->kind != kind) {
        return gt_table_refuse(table, source->time,
                               "but the column mixes times of day, numbers and dates; use one kind",
                               error);
    }
    for (int order = 0; order < ORDERS; order++) {
        if (fails[order] && !scan->lines[order]) {
            scan->lines[order] = table->csv->line;
            gt_format(scan->cells[order].text, sizeof(gt_word), "%s", cell);
        }
    }
    return GT_OK;
}

/* The option decides, else the table itself, else what the model was fitted on. */
static gt_status settle_dates(const time_scan *scan, gt_visits *visits, gt_date_order named,
                              gt_error *error) {
    const long *lines = scan->lines;
    gt_date_order *order = &visits->schema.dates;
    *order = named != GT_DATES_AUTO  ? named
             : lines[GT_DAY_FIRST]   ? GT_MONTH_FIRST
             : lines[GT_MONTH_FIRST] ? GT_DAY_FIRST
                                     : *order;
    if (!lines[*order]) {
        if (*scan->short_year.text && named == GT_DATES_AUTO && *order != GT_YEAR_FIRST) {
            gt_text_add(&visits->notes,
                        "%s: took the year to come last in dates such as \"%s\"; if it comes "
                        "first, add --dates ymd\n",
                        visits->path, scan->short_year.text);
        }
        return GT_OK;
    }
    char cause[200] = "but that is no date in the order of --dates; mend one or the other";
    if (*order == GT_DATES_AUTO) {
        gt_format(cause, sizeof cause,
                  "which is ambiguous: its day or its month may come first; say which with "
                  "--dates dmy, mdy or ymd");
    } else if (named == GT_DATES_AUTO) {
        gt_format(cause, sizeof cause,
                  "with the day first, but line %ld has \"%s\", with the month first; use one "
                  "order, or name it with --dates",
                  lines[GT_DAY_FIRST], scan->cells[GT_DAY_FIRST].text);
    }
    return GT_REFUSE(error, "%s:%ld: column \"%s\" holds \"%s\", %s", visits->path, lines[*order],
                     visits->schema.time, scan->cells[*order].text, cause);
}

static gt_status scan_rows(gt_visit_source *source, gt_visits *visits, time_scan *scan,
                           gt_monitor *monitor, gt_error *error) {
    gt_table *table = &source->table;
    for (bool found = true;; visits->count++) {
        GT_TRY(gt_table_next(table, &found, error));
        if (!found) {
            return visits->count > 0 ? GT_OK
                                     : GT_REFUSE(error, "%s has no rows under its header; add some",
                                                 visits->path);
        }
        if (visits->count == GT_MAX_VISITS) {
            return GT_REFUSE(error, "%s has over %d rows; take a sample of its patients",
                             visits->path, GT_MAX_VISITS);
        }
        if (gt_is_missing(gt_table_cell(table, source->id))) {
            return gt_table_refuse(table, source->id,
                                   "but a visit needs its patient; fill it in or remove the row",
                                   error);
        }
        GT_TRY(scan_time(source, visits->count == 0, scan, error));
        scan->text_bytes += kept_bytes(table, source->id) + kept_bytes(table, source->time) +
                            kept_bytes(table, source->cohort);
        GT_TRY(gt_monitor_advance(monitor, 1, error));
    }
}

static int find_level(const char *const *levels, int count, const char *cell) {
    for (int level = 0; level < count; level++) {
        if (gt_compare_names(levels[level], cell) == 0) {
            return level;
        }
    }
    return GT_OTHER;
}

static gt_status read_action(const gt_table *table, int column, const gt_spaces *spaces,
                             double *action, gt_error *error) {
    const char *cell = gt_table_cell(table, column);
    *action = find_level(spaces->action_names, spaces->action_count, cell);
    if (!spaces->continuous && *action != GT_OTHER) {
        return GT_OK;
    }
    /* 1.0 and yes are the action 1. */
    double number = NAN;
    if (spaces->continuous || gt_table_holds_number(table, column)) {
        GT_TRY(gt_table_number(table, column, &number, error));
    }
    for (int index = 0; !spaces->continuous && index < spaces->action_count; index++) {
        const char *name = spaces->action_names[index];
        double own = spaces->action_start + index;
        if (!spaces->named_actions || gt_parse_number(name, &own) || gt_read_truth(name, &own)) {
            *action = own == number ? index : *action;
        }
    }
    *action = spaces->continuous ? number : *action;
    if (spaces->continuous || *action != GT_OTHER) {
        return GT_OK;
    }
    gt_text cause = {0};
    gt_text_add(&cause, "which is none of the actions ");
    gt_actions_print(spaces, &cause);
    gt_text_add(&cause, "; mend it%s",
                spaces->named_actions ? "" : ", or name them on the rules' \"# actions:\" line");
    const gt_status status =
        cause.failed ? GT_NO_MEMORY(error) : gt_table_refuse(table, column, cause.data, error);
    gt_text_free(&cause);
    return status;
}

/* others: [column_count], the cells of each that were no known category */
static gt_status read_cells(const gt_visit_source *source, gt_visits *visits, double *cells,
                            int *others, gt_error *error) {
    const gt_table *table = &source->table;
    cells[0] = NAN;
    if (source->action >= 0 && !gt_is_missing(gt_table_cell(table, source->action))) {
        GT_TRY(read_action(table, source->action, &visits->spaces, cells, error));
    }
    for (int i = 0; i < visits->schema.column_count; i++) {
        const gt_column *column = &visits->schema.columns[i];
        const char *cell = gt_table_cell(table, source->columns[i]);
        if (gt_is_missing(cell)) {
            cells[1 + i] = NAN;
        } else if (column->level_count == 0) {
            GT_TRY(gt_table_number(table, source->columns[i], &cells[1 + i], error));
        } else {
            cells[1 + i] = find_level(column->levels, column->level_count, cell);
            if (cells[1 + i] == GT_OTHER && others[i]++ == 0) {
                gt_text_add(&visits->notes,
                            "%s:%ld: column \"%s\" holds \"%.60s\", which has no code; it and any "
                            "other such value count as %d\n",
                            visits->path, table->csv->line, column->name, cell, GT_OTHER);
            }
        }
    }
    return GT_OK;
}

static const char *keep_cell(const gt_table *table, int column, char **free_bytes) {
    const size_t size = kept_bytes(table, column);
    const char *kept =
        size && *free_bytes ? memcpy(*free_bytes, gt_table_cell(table, column), size) : NULL;
    *free_bytes += size;
    return kept;
}

static gt_status read_rows(gt_visit_source *source, gt_visits *visits, const time_scan *scan,
                           gt_monitor *monitor, gt_error *error) {
    gt_table *table = &source->table;
    const size_t width = 1 + (size_t)visits->schema.column_count;
    double *cells = gt_arena_alloc(&visits->arena, (size_t)visits->count, width * sizeof(double));
    char *bytes = GT_NEW(&visits->arena, char, scan->text_bytes);
    const char *end = bytes ? bytes + scan->text_bytes : NULL;
    int others[GT_MAX_OBSERVATIONS] = {0};
    visits->visits = GT_NEW(&visits->arena, gt_visit, visits->count);
    GT_TRY(gt_arena_check(&visits->arena, error));
    for (int row = 0; row < visits->count; row++, cells += width) {
        gt_visit *visit = &visits->visits[row];
        bool found = false;
        GT_TRY(gt_table_next(table, &found, error));
        if (!found || kept_bytes(table, source->id) + kept_bytes(table, source->time) +
                              kept_bytes(table, source->cohort) >
                          (size_t)(end - bytes)) {
            return GT_FAIL(error, "%s changed while it was read; try again", visits->path);
        }
        *visit = (gt_visit){.line = table->csv->line, .row = row, .cells = cells};
        visit->id = keep_cell(table, source->id, &bytes);
        visit->time = keep_cell(table, source->time, &bytes);
        visit->cohort = keep_cell(table, source->cohort, &bytes);
        if (scan->kind != NUMBERS) {
            gt_read_time(visit->time, visits->schema.dates, &visit->when);
        } else {
            GT_TRY(gt_table_number(table, source->time, &visit->when, error));
        }
        GT_TRY(read_cells(source, visits, cells, others, error));
        GT_TRY(gt_monitor_advance(monitor, 1, error));
    }
    return GT_OK;
}

static int by_patient_and_time(const void *first, const void *second) {
    const gt_visit *a = first;
    const gt_visit *b = second;
    const int order = strcmp(a->id, b->id);
    return order != 0 ? order : a->when != b->when ? (a->when < b->when ? -1 : 1) : a->row - b->row;
}

static gt_status check_first_visit(const gt_visits *visits, const gt_visit *visit,
                                   gt_error *error) {
    const gt_schema *schema = &visits->schema;
    for (int index = 0; index < schema->input_count; index++) {
        const int i = schema->inputs[index].column;
        if (schema->inputs[index].kind == GT_INPUT_VALUE && i >= 0 && isnan(visit->cells[1 + i]) &&
            isnan(schema->columns[i].fill)) {
            return GT_REFUSE(error,
                             "%s:%ld: column \"%s\" is missing at a first visit, and the model has "
                             "no value for that; fill it in, or give the rules a \"# fill:\" line",
                             visits->path, visit->line, schema->columns[i].name);
        }
    }
    return GT_OK;
}

static gt_status group(gt_visits *visits, gt_error *error) {
    qsort(visits->visits, (size_t)visits->count, sizeof(gt_visit), by_patient_and_time);
    visits->starts = GT_NEW(&visits->arena, int, visits->count + 1);
    GT_TRY(gt_arena_check(&visits->arena, error));
    for (int index = 0; index < visits->count; index++) {
        gt_visit *visit = &visits->visits[index];
        visit->first = index == 0 || strcmp(visit->id, visit[-1].id) != 0;
        if (visit->first) {
            visits->starts[visits->patient_count++] = index;
            GT_TRY(check_first_visit(visits, visit, error));
        } else if (visit->when == visit[-1].when) {
            return GT_REFUSE(error,
                             "%s:%ld: patient \"%.60s\" has a duplicate visit at \"%.60s\", as on "
                             "line %ld; merge the two rows, or tell their times apart",
                             visits->path, visit->line, visit->id, visit->time, visit[-1].line);
        }
    }
    visits->starts[visits->patient_count] = visits->count;
    return GT_OK;
}

gt_status gt_source_load(gt_visit_source *source, gt_visits *visits,
                         const gt_table_settings *settings, gt_monitor *monitor, gt_error *error) {
    int numeric[GT_MAX_OBSERVATIONS + 2] = {source->time, source->action};
    int count = source->action >= 0 ? 2 : 1;
    for (int i = 0; i < visits->schema.column_count; i++) {
        numeric[count] = source->columns[i];
        count += visits->schema.columns[i].level_count == 0;
    }
    time_scan scan = {0};
    gt_monitor_begin(monitor, "checking", "rows", 0, 0);
    gt_table_focus(&source->table, numeric, count);
    GT_TRY(scan_rows(source, visits, &scan, monitor, error));
    GT_TRY(settle_dates(&scan, visits, (gt_date_order)settings->dates, error));
    gt_monitor_begin(monitor, "reading", "rows", 0, visits->count);
    gt_table_rewind(&source->table);
    GT_TRY(read_rows(source, visits, &scan, monitor, error));
    GT_TRY(gt_text_check(&visits->notes, error));
    return group(visits, error);
}

gt_status gt_visits_read(gt_visits *visits, const char *path, const gt_schema *schema,
                         const gt_spaces *spaces, bool needs_action,
                         const gt_table_settings *settings, gt_monitor *monitor, gt_error *error) {
    gt_visit_source source = {0};
    *visits = (gt_visits){visits->arena, path, .schema = *schema, .spaces = *spaces};
    gt_status status = gt_source_open(&source, visits, needs_action, settings, error);
    for (int i = 0; status == GT_OK && i < schema->column_count; i++) {
        const char *name = schema->columns[i].name;
        status = require(&source.table, name, "add it, since the model reads it",
                         &source.columns[i], error);
        if (status == GT_OK && source.columns[i] == source.action) {
            status = GT_REFUSE(error,
                               "the model reads \"%s\", which is the visit's own action; use "
                               "previous_action",
                               name);
        }
    }
    status = status == GT_OK ? gt_source_load(&source, visits, settings, monitor, error) : status;
    gt_table_close(&source.table);
    return status;
}
