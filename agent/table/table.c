#include "table/table.h"

#include "table/encoding.h"
#include "table/numbers.h"

#include <float.h>
#include <limits.h>
#include <math.h>
#include <string.h>
#include <strings.h>

enum { ROWS_SEARCHED = 100 };
static const char SEPARATORS[] = ",;\t|";

static bool is_gap(char c) {
    return c == ' ' || c == '_' || c == '\n' || c == '\r';
}

/* The next character of a name: a run of gaps is one, and capitals up to U+00DE are lowered. */
static int next_letter(const char **at) {
    int letter = (unsigned char)*(*at)++;
    if (is_gap((char)letter)) {
        while (is_gap(**at)) {
            ++*at;
        }
        return **at ? '_' : 0;
    }
    if (letter == 0xc3 && **at) {
        letter = 0x40 + (unsigned char)*(*at)++;
        return 0xc300 + (letter <= 0xde && letter != 0xd7 ? letter + 0x20 : letter);
    }
    return letter >= 'A' && letter <= 'Z' ? letter + ('a' - 'A') : letter;
}

int gt_compare_names(const char *a, const char *b) {
    for (;;) {
        int first = next_letter(&a);
        int difference = first - next_letter(&b);
        if (difference != 0 || first == 0) {
            return difference;
        }
    }
}

static bool is_number(const char *cell) {
    double value = 0;
    return gt_read_number(cell, '.', &value) || gt_read_number(cell, ',', &value);
}

typedef struct {
    const char *const *names;
    int count;
    long best;
    char separator;
    gt_csv_place place;
} header_search;

static long header_score(const gt_csv *csv, const header_search *search) {
    long score = 0;
    for (int column = 0; column < csv->count; column++) {
        const char *cell = csv->cells[column];
        bool text = *cell && !is_number(cell);
        score += text;
        for (int i = 0; text && i < search->count; i++) {
            score += gt_compare_names(cell, search->names[i]) == 0 ? GT_MAX_COLUMNS : 0;
        }
    }
    return score;
}

static void search_with(gt_csv *csv, char separator, gt_csv_place start, header_search *search) {
    csv->separator = separator;
    gt_csv_seek(csv, start);
    for (int row = 0; row < ROWS_SEARCHED; row++) {
        gt_csv_place place = gt_csv_tell(csv);
        if (gt_csv_next(csv, NULL) != GT_OK) {
            if (csv->count == GT_MAX_COLUMNS) { /* as the header, it is refused for its width */
                *search = (header_search){search->names, search->count, LONG_MAX, separator, place};
            }
            continue;
        }
        long score = header_score(csv, search);
        if (score > search->best) {
            *search = (header_search){search->names, search->count, score, separator, place};
        }
    }
}

/* Excel's "sep=;" line, if the file starts with one. Otherwise 0, and nothing is read. */
static char read_declared_separator(gt_csv *csv) {
    gt_csv_place start = gt_csv_tell(csv);
    csv->separator = '\x7f';
    char head[8] = "";
    const char *at = fgets(head, sizeof head, csv->stream) ? head + (*head == '"') : head;
    gt_csv_seek(csv, start);
    if (strncasecmp(at, "sep=", 4) != 0 || strchr("\r\n\"", at[4])) {
        return 0;
    }
    gt_csv_next(csv, NULL);
    return at[4];
}

/* Skips the rows above the header, unless one of them looks like data. */
static gt_status skip_titles(gt_table *table, gt_csv_place header, gt_error *error) {
    gt_csv *csv = table->csv;
    long first = 0;
    while (gt_csv_tell(csv).offset < header.offset) {
        int numbers = 0;
        int count = gt_csv_next(csv, NULL) == GT_OK ? csv->count : 0;
        for (int column = 0; column < count; column++) {
            numbers += is_number(csv->cells[column]);
        }
        if (count > 0 && numbers >= GT_MAX(GT_MIN(2, table->columns), (table->columns + 1) / 2)) {
            return GT_REFUSE(error,
                             "%s:%ld: this row looks like data, but no header stands above it; put "
                             "the column names first",
                             table->path, csv->line);
        }
        first = first ? first : csv->line;
    }
    if (first) {
        gt_text_add(table->notes, "%s: skipped the title above the header on line %ld\n",
                    table->path, table->header_line);
    }
    return GT_OK;
}

static gt_status read_header(gt_table *table, gt_error *error) {
    gt_csv *csv = table->csv;
    GT_TRY(gt_csv_next(csv, error));
    table->header_line = csv->line;
    table->names = GT_NEW(&table->arena, const char *, csv->count);
    GT_TRY(gt_arena_check(&table->arena, error));
    for (int column = 0; column < csv->count; column++) {
        const char *name = csv->cells[column];
        name += column == 0 && strncmp(name, "# ", 2) == 0 ? 2 : 0; /* as NumPy writes it */
        name = strncmp(name, "Unnamed: ", 9) == 0 ? "" : name;      /* as pandas reads none */
        int twin = *name ? gt_table_find(table, name) : -1;
        if (twin >= 0) {
            return GT_REFUSE(error, "%s:%ld: columns %d and %d are both named \"%s\"; rename one",
                             table->path, csv->line, twin + 1, column + 1, name);
        }
        table->names[column] = gt_arena_copy(&table->arena, name);
        GT_TRY(gt_arena_check(&table->arena, error));
        table->columns = *name ? column + 1 : table->columns;
    }
    if (table->columns > 0 && !*table->names[0]) {
        gt_text_add(table->notes, "%s: took the unnamed first column for a row index\n",
                    table->path);
    }
    return GT_OK;
}

void gt_table_rewind(gt_table *table) {
    gt_csv_seek(table->csv, table->body);
}

/* The first cell that is a number under one mark only decides. */
void gt_table_focus(gt_table *table, const int *columns, int count) {
    gt_csv *csv = table->csv;
    gt_csv_seek(csv, table->body);
    while (!table->mark && gt_csv_next(csv, NULL) == GT_OK && csv->count > 0) {
        for (int i = 0; !table->mark && i < count; i++) {
            const char *cell = columns[i] < csv->count ? csv->cells[columns[i]] : "";
            double value = 0;
            if (strpbrk(cell, ".,")) {
                bool point = gt_read_number(cell, '.', &value);
                bool comma = gt_read_number(cell, ',', &value);
                table->mark = (char)(point == comma ? 0 : point ? '.' : ',');
                table->mark_line = csv->line;
            }
        }
    }
    gt_csv_seek(csv, table->body);
}

gt_status gt_table_open(gt_table *table, const char *path, const char *const *expected,
                        int expected_count, const gt_table_settings *settings, gt_text *notes,
                        gt_error *error) {
    *table = (gt_table){.path = path, .notes = notes, .mark = "\0.,"[settings->decimal]};
    gt_csv *csv = table->csv = GT_NEW(&table->arena, gt_csv, 1);
    GT_TRY(gt_arena_check(&table->arena, error));
    GT_TRY(gt_open_as_utf8(path, &csv->stream, error));
    csv->path = path;
    csv->next_line = 1;

    const char declared[] = {read_declared_separator(csv), '\0'};
    const gt_csv_place start = gt_csv_tell(csv);
    header_search search = {.names = expected, .count = expected_count};
    for (const char *separator = *declared ? declared : SEPARATORS; *separator; separator++) {
        search_with(csv, *separator, start, &search);
    }
    if (search.best == 0) {
        return GT_REFUSE(error, "%s:1: no row names the columns; put a header first", path);
    }
    csv->separator = search.separator;
    gt_csv_seek(csv, search.place);
    GT_TRY(read_header(table, error));
    table->body = gt_csv_tell(csv);
    gt_csv_seek(csv, start);
    GT_TRY(skip_titles(table, search.place, error));
    gt_csv_seek(csv, table->body);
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
    for (int column = 0; column < table->columns; column++) {
        if (*name && gt_compare_names(table->names[column], name) == 0) {
            return column;
        }
    }
    return -1;
}

gt_status gt_table_lacks(const gt_table *table, const char *name, const char *remedy,
                         gt_error *error) {
    gt_text names = {0};
    for (int column = 0; column < table->columns && names.length < 1000; column++) {
        gt_text_add(&names, "%s\"%.60s\"", column ? ", " : "", table->names[column]);
    }
    gt_error_set(error, "%s:%ld: there is no column \"%s\" among %s; %s", table->path,
                 table->header_line, name, names.data ? names.data : "none", remedy);
    gt_text_free(&names);
    return GT_BAD_INPUT;
}

static bool repeats_header(const gt_table *table) {
    bool same = table->csv->count >= table->columns;
    for (int column = 0; same && column < table->columns; column++) {
        same = gt_compare_names(gt_table_cell(table, column), table->names[column]) == 0;
    }
    return same;
}

static gt_status check_row(const gt_table *table, gt_error *error) {
    const gt_csv *csv = table->csv;
    if (csv->count < table->columns) {
        return GT_REFUSE(error,
                         "%s:%ld: the row ends before column \"%s\", with %d of %d cells; complete "
                         "it or remove it",
                         table->path, csv->line, table->names[csv->count], csv->count,
                         table->columns);
    }
    bool is_index = true;
    for (int column = 0; column < csv->count; column++) {
        bool named = column < table->columns && *table->names[column];
        is_index &= !named;
        if (!named && !is_index && *csv->cells[column]) {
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
    GT_TRY(gt_csv_next(table->csv, error));
    while (repeats_header(table)) {
        if (table->notes->length < 1000 && table->csv->line > table->noted_header) {
            table->noted_header = table->csv->line;
            gt_text_add(table->notes, "%s: skipped the repeated header on line %ld\n", table->path,
                        table->csv->line);
        }
        GT_TRY(gt_csv_next(table->csv, error));
    }
    *found = table->csv->count > 0;
    if (*found && table->csv->hollow_line > table->noted_line && table->notes->length < 1000) {
        table->noted_line = table->csv->hollow_line;
        gt_text_add(table->notes, "%s: skipped the row of empty cells on line %ld\n", table->path,
                    table->noted_line);
    }
    return *found ? check_row(table, error) : GT_OK;
}

gt_status gt_table_refuse(const gt_table *table, int column, const char *cause, gt_error *error) {
    return GT_REFUSE(error, "%s:%ld: column \"%s\" holds \"%.60s\", %s", table->path,
                     table->csv->line, table->names[column], gt_table_cell(table, column), cause);
}

bool gt_is_missing(const char *cell) {
    const char *const spellings[] = {"", "NA", "N/A", "#N/A", "NaN", "null"};
    for (int i = 0; (*cell < '+' || *cell > '9') && i < GT_COUNT(spellings); i++) {
        if (strcasecmp(cell, spellings[i]) == 0) {
            return true;
        }
    }
    return false;
}

static gt_status refuse_number(const gt_table *table, int column, gt_error *error) {
    const char *cell = gt_table_cell(table, column);
    char cause[160] = "which is not a number; mend it, or leave the column out";
    if (gt_is_missing(cell)) {
        gt_format(cause, sizeof cause, "which is a missing value; fill it in or remove the row");
    } else if (is_number(cell)) {
        char where[32] = "--decimal names";
        if (table->mark_line) {
            gt_format(where, sizeof where, "line %ld has", table->mark_line);
        }
        gt_format(cause, sizeof cause, "but %s a decimal %s; use one decimal mark throughout",
                  where, table->mark == ',' ? "comma" : "point");
    }
    return gt_table_refuse(table, column, cause, error);
}

bool gt_table_holds_number(const gt_table *table, int column) {
    const char *cell = gt_table_cell(table, column);
    double truth = 0;
    return is_number(cell) || gt_read_truth(cell, &truth);
}

gt_status gt_table_number(const gt_table *table, int column, double *value, gt_error *error) {
    const char *cell = gt_table_cell(table, column);
    double other = 0;
    bool read = gt_read_number(cell, (char)(table->mark ? table->mark : '.'), value);
    if (!table->mark && strpbrk(cell, ".,") && gt_read_number(cell, ',', read ? &other : value)) {
        /* Semicolons are the separator of the countries that group thousands with a point. */
        if (read && (table->csv->separator == ';' || strchr(cell, ','))) {
            return gt_table_refuse(table, column,
                                   "whose mark may set off decimals or thousands; say which with "
                                   "--decimal point or --decimal comma",
                                   error);
        }
        read = true;
    }
    if (!read && !gt_read_truth(cell, value)) {
        return refuse_number(table, column, error);
    }
    return fabs(*value) <= FLT_MAX
               ? GT_OK
               : gt_table_refuse(table, column, "which is too large; use a larger unit", error);
}
