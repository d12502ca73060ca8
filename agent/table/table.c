#include "table/table.h"

#include "base/path.h"
#include "table/encoding.h"
#include "table/formats.h"
#include "table/measurements.h"
#include "table/sniffer.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Notes on skipped rows stop at this length, and so does a list of columns in a message. */
enum { MAX_NOTES_LENGTH = 1000, MAX_LIST_LENGTH = 1000 };

/* One for each choice of the option decimal: auto, point and comma. */
static const char DECIMAL_MARKS[] = {'\0', '.', ','};

/* Undoes what NumPy and pandas do to a header: savetxt() starts it with "# ", and read_csv() calls
 * a column without a name "Unnamed: 0". */
static const char *clean_column_name(const char *cell, int column) {
    if (column == 0 && strncmp(cell, "# ", strlen("# ")) == 0) {
        cell += strlen("# ");
    }
    return strncmp(cell, "Unnamed: ", strlen("Unnamed: ")) == 0 ? "" : cell;
}

static gt_status read_header(gt_table *table, gt_error *error) {
    gt_csv *csv = table->csv;
    GT_TRY(gt_csv_next(csv, error));
    table->header_line = csv->line;
    table->names = GT_NEW(&table->arena, const char *, csv->count);
    GT_TRY(gt_arena_check(&table->arena, error));
    for (int column = 0; column < csv->count; column++) {
        const char *name = clean_column_name(csv->cells[column], column);
        const int duplicate = gt_table_find(table, name);
        if (duplicate >= 0) {
            return GT_REFUSE(error, "%s:%ld: columns %d and %d are both named \"%s\"; rename one",
                             table->path, csv->line, duplicate + 1, column + 1, name);
        }
        table->names[column] = gt_arena_copy(&table->arena, name);
        GT_TRY(gt_arena_check(&table->arena, error));
        if (*name) {
            table->columns = column + 1;
        }
    }
    if (table->columns > 0 && !*table->names[0]) {
        gt_text_add(table->notes, "%s: took the unnamed first column for a row index\n",
                    table->path);
    }
    return GT_OK;
}

/* Whether the row has numbers for half of the columns. A title may well hold a single number. */
static bool row_looks_like_data(const gt_table *table) {
    const gt_csv *csv = table->csv;
    int numbers = 0;
    for (int column = 0; column < csv->count; column++) {
        if (gt_cell_is_number(csv->cells[column])) {
            numbers++;
        }
    }
    return csv->count > 0 && numbers >= GT_MIN(2, table->columns) &&
           numbers >= (table->columns + 1) / 2;
}

/* The rows above the header are skipped as titles, so none of them may be data. */
static gt_status check_titles(gt_table *table, gt_csv_layout layout, gt_error *error) {
    gt_csv *csv = table->csv;
    if (layout.first_row.offset >= layout.header.offset) {
        return GT_OK;
    }
    gt_csv_seek(csv, layout.first_row);
    while (gt_csv_tell(csv).offset < layout.header.offset) {
        if (gt_csv_next(csv, NULL) == GT_OK && row_looks_like_data(table)) {
            return GT_REFUSE(error,
                             "%s:%ld: this row looks like data, but no header stands above it; put "
                             "the column names first",
                             table->path, csv->line);
        }
    }
    gt_text_add(table->notes, "%s: skipped the title above the header on line %ld\n", table->path,
                table->header_line);
    return GT_OK;
}

static gt_status open_stream(gt_csv *csv, const gt_table_converter *converter, gt_error *error) {
    if (converter->convert && gt_needs_conversion(csv->path) && gt_path_is_file(csv->path)) {
        /* Where the user's file has no lines, messages count its rows: the header is line 0. */
        csv->next_line = gt_has_lines(csv->path) ? 1 : 0;
        GT_TRY(converter->convert(csv->path, converter->listener, &csv->stream, error));
        if (gt_has_lines(csv->path)) {
            return gt_decode_as_utf8(&csv->stream, csv->path, error);
        }
        return GT_OK;
    }
    csv->next_line = 1;
    return gt_open_as_utf8(csv->path, &csv->stream, error);
}

gt_status gt_table_open(gt_table *table, const char *path, const char *const *expected,
                        int expected_count, const gt_table_settings *settings, gt_text *notes,
                        gt_error *error) {
    *table =
        (gt_table){.path = path, .notes = notes, .decimal_mark = DECIMAL_MARKS[settings->decimal]};
    table->csv = GT_NEW(&table->arena, gt_csv, 1);
    GT_TRY(gt_arena_check(&table->arena, error));
    gt_csv *csv = table->csv;
    csv->path = path;
    GT_TRY(open_stream(csv, &settings->converter, error));

    gt_csv_layout layout;
    GT_TRY(gt_csv_sniff(csv, expected, expected_count, &layout, error));
    gt_csv_seek(csv, layout.header);
    GT_TRY(read_header(table, error));
    table->first_data_row = gt_csv_tell(csv);
    GT_TRY(check_titles(table, layout, error));
    gt_table_rewind(table);
    return GT_OK;
}

void gt_table_close(gt_table *table) {
    if (table->csv && table->csv->stream) {
        fclose(table->csv->stream);
    }
    gt_arena_free(&table->arena);
    table->csv = NULL;
}

int gt_table_find(const gt_table *table, const char *name) {
    if (!*name) {
        return -1;
    }
    for (int column = 0; column < table->columns; column++) {
        if (gt_compare_names(table->names[column], name) == 0) {
            return column;
        }
    }
    return -1;
}

/* Whether the row that was taken for the header is mostly numbers with decimals. */
static bool header_looks_like_data(const gt_table *table) {
    int numbers = 0;
    bool has_decimals = false;
    for (int column = 0; column < table->columns; column++) {
        if (gt_cell_is_number(table->names[column])) {
            numbers++;
            has_decimals |= strpbrk(table->names[column], ".,") != NULL;
        }
    }
    return has_decimals && 2 * numbers >= table->columns;
}

gt_status gt_table_refuse_missing_column(const gt_table *table, const char *name,
                                         const char *remedy, gt_error *error) {
    if (header_looks_like_data(table)) {
        return gt_csv_refuse_headless(table->csv, error);
    }
    gt_text list = {0};
    for (int column = 0; column < table->columns && list.length < MAX_LIST_LENGTH; column++) {
        gt_text_add(&list, "%s\"%.60s\"", column > 0 ? ", " : "", table->names[column]);
    }
    /* A table that was converted from a binary file has its names on no line. */
    char line[24] = "";
    if (table->header_line > 0) {
        gt_format(line, sizeof line, ":%ld", table->header_line);
    }
    gt_error_set(error, "%s%s: there is no column \"%s\" among %s; %s", table->path, line, name,
                 list.data ? list.data : "none", remedy);
    gt_text_free(&list);
    return GT_BAD_INPUT;
}

void gt_table_rewind(gt_table *table) {
    gt_csv_seek(table->csv, table->first_data_row);
}

/* The one decimal mark under which the cell is a number, or 0. "1,234" is one under both. */
static char implied_decimal_mark(const char *cell) {
    if (!strpbrk(cell, ".,")) {
        return '\0';
    }
    gt_measurement measurement;
    if (!gt_cell_is_number(cell) && gt_split_measurement(cell, &measurement)) {
        cell = measurement.number;
    }
    double value = 0;
    const bool fits_point = gt_read_number(cell, '.', &value);
    const bool fits_comma = gt_read_number(cell, ',', &value);
    if (fits_point == fits_comma) {
        return '\0';
    }
    return fits_point ? '.' : ',';
}

/* The first cell that implies a mark decides. */
static void find_decimal_mark(gt_table *table, const int *columns, int count) {
    gt_csv *csv = table->csv;
    gt_table_rewind(table);
    while (gt_csv_next(csv, NULL) == GT_OK && csv->count > 0) {
        for (int i = 0; i < count; i++) {
            const char *cell = columns[i] < csv->count ? csv->cells[columns[i]] : "";
            table->decimal_mark = implied_decimal_mark(cell);
            if (table->decimal_mark) {
                table->decimal_mark_line = csv->line;
                return;
            }
        }
    }
}

void gt_table_focus(gt_table *table, const int *columns, int count) {
    if (!table->decimal_mark) {
        find_decimal_mark(table, columns, count);
    }
    gt_table_rewind(table);
}

/* Files that were joined end to end have such rows. */
static bool row_repeats_header(const gt_table *table) {
    if (table->csv->count == 0 || table->csv->count < table->columns) {
        return false;
    }
    for (int column = 0; column < table->columns; column++) {
        if (gt_compare_names(gt_table_cell(table, column), table->names[column]) != 0) {
            return false;
        }
    }
    return true;
}

/* A row needs a cell for every column. Only the unnamed columns before the first named one, which
 * are a row index, may hold anything without a name. */
static gt_status check_row_shape(const gt_table *table, gt_error *error) {
    const gt_csv *csv = table->csv;
    if (csv->count < table->columns) {
        return GT_REFUSE(error,
                         "%s:%ld: the row ends before column \"%s\", with %d of %d cells; complete "
                         "it or remove it",
                         table->path, csv->line, table->names[csv->count], csv->count,
                         table->columns);
    }
    bool is_past_index = false;
    for (int column = 0; column < csv->count; column++) {
        if (column < table->columns && *table->names[column]) {
            is_past_index = true;
        } else if (is_past_index && *csv->cells[column]) {
            return GT_REFUSE(
                error,
                "%s:%ld: column %d holds \"%.60s\", but has no name in the header; name "
                "it, or quote any cell that holds the separator",
                table->path, csv->line, column + 1, csv->cells[column]);
        }
    }
    return GT_OK;
}

gt_status gt_table_next(gt_table *table, bool *found, gt_error *error) {
    gt_csv *csv = table->csv;
    gt_text *notes = table->notes;
    GT_TRY(gt_csv_next(csv, error));
    while (row_repeats_header(table)) {
        if (notes->length < MAX_NOTES_LENGTH && csv->line > table->noted_repeated_header) {
            table->noted_repeated_header = csv->line;
            gt_text_add(notes, "%s: skipped the repeated header on line %ld\n", table->path,
                        csv->line);
        }
        GT_TRY(gt_csv_next(csv, error));
    }
    *found = csv->count > 0;
    if (!*found) {
        return GT_OK;
    }
    if (csv->empty_row_line > table->noted_empty_row && notes->length < MAX_NOTES_LENGTH) {
        table->noted_empty_row = csv->empty_row_line;
        gt_text_add(notes, "%s: skipped the row of empty cells on line %ld\n", table->path,
                    csv->empty_row_line);
    }
    return check_row_shape(table, error);
}

gt_status gt_table_refuse_cell(const gt_table *table, int column, const char *cause,
                               gt_error *error) {
    return GT_REFUSE(error, "%s:%ld: column \"%s\" holds \"%.60s\", %s", table->path,
                     table->csv->line, table->names[column], gt_table_cell(table, column), cause);
}

gt_status gt_table_refuse_array(const gt_table *table, int column, gt_error *error) {
    return gt_table_refuse_cell(table, column,
                                "which is a whole array in one cell; give each of its numbers a "
                                "column, or save the arrays with numpy.savez() as an .npz file",
                                error);
}

gt_status gt_table_flag(const gt_table *table, int column, bool *is_set, gt_error *error) {
    if (!gt_read_flag(gt_table_cell(table, column), is_set)) {
        return gt_table_refuse_cell(table, column, "which is neither true nor false; mend it",
                                    error);
    }
    return GT_OK;
}

bool gt_table_holds_number(const gt_table *table, int column) {
    const char *cell = gt_table_cell(table, column);
    double truth = 0;
    return gt_cell_is_number(cell) || gt_read_boolean(cell, &truth);
}

/* Says why a cell cannot be read as a number. */
static gt_status refuse_number(const gt_table *table, int column, const char *cell,
                               gt_error *error) {
    if (gt_is_missing(cell)) {
        return gt_table_refuse_cell(
            table, column, "which is a missing value; fill it in or remove the row", error);
    }
    if (gt_cell_is_array(cell)) {
        return gt_table_refuse_array(table, column, error);
    }
    if (!gt_cell_is_number(cell)) {
        return gt_table_refuse_cell(
            table, column, "which is not a number; mend it, or leave the column out", error);
    }
    char source[32] = "--decimal names";
    if (table->decimal_mark_line != 0) {
        gt_format(source, sizeof source, "line %ld has", table->decimal_mark_line);
    }
    char cause[160];
    gt_format(cause, sizeof cause, "but %s a decimal %s; use one decimal mark throughout", source,
              table->decimal_mark == ',' ? "comma" : "point");
    return gt_table_refuse_cell(table, column, cause, error);
}

/* Reads a number although nothing has shown the decimal mark. A cell that fits both marks is
 * ambiguous, except for "1.234" in a table without semicolons: the countries that group thousands
 * with a point also separate cells with a semicolon. */
static bool read_with_unknown_mark(const gt_table *table, const char *cell, double *value,
                                   bool *is_ambiguous) {
    const bool has_mark = strpbrk(cell, ".,") != NULL;
    if (!gt_read_number(cell, '.', value)) {
        return has_mark && gt_read_number(cell, ',', value);
    }
    double with_comma = 0;
    *is_ambiguous = has_mark && gt_read_number(cell, ',', &with_comma) &&
                    (table->csv->separator == ';' || strchr(cell, ','));
    return true;
}

gt_status gt_table_number(const gt_table *table, int column, double *value, gt_error *error) {
    return gt_table_number_in(table, column, gt_table_cell(table, column), value, error);
}

gt_status gt_table_number_in(const gt_table *table, int column, const char *cell, double *value,
                             gt_error *error) {
    bool is_number = false;
    bool is_ambiguous = false;
    if (table->decimal_mark) {
        is_number = gt_read_number(cell, table->decimal_mark, value);
    } else {
        is_number = read_with_unknown_mark(table, cell, value, &is_ambiguous);
    }
    if (is_ambiguous) {
        return gt_table_refuse_cell(table, column,
                                    "whose mark may set off decimals or thousands; say which with "
                                    "--decimal point or --decimal comma",
                                    error);
    }
    if (!is_number && !gt_read_boolean(cell, value)) {
        return refuse_number(table, column, cell, error);
    }
    if (fabs(*value) > FLT_MAX) {
        return gt_table_refuse_cell(table, column, "which is too large; use a larger unit", error);
    }
    return GT_OK;
}
