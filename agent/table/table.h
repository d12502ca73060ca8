/* The one reader of users' tables. It streams, so a table may be larger than memory. What it skips
 * goes into its notes. What it cannot read is an error that gives the file, line, column and cause.
 *
 * Open a table, find its columns, call gt_table_focus(), and then gt_table_next() for each row. */
#ifndef GT_TABLE_TABLE_H
#define GT_TABLE_TABLE_H

#include "config/settings.h"
#include "table/csv.h"
#include "table/names.h"
#include "table/numbers.h"

typedef struct {
    gt_arena arena;
    gt_csv *csv;
    const char *path;
    long header_line;
    gt_csv_position first_data_row;
    int columns;        /* up to the last one that has a name */
    const char **names; /* [columns]; empty for a column without a name */

    char decimal_mark;      /* '.' or ',', or 0 if nothing has shown which */
    long decimal_mark_line; /* the line that showed it, or 0 if the user named it */

    gt_text *notes; /* one on each line */
    /* The last lines that have a note, so that a second pass does not repeat the notes. */
    long noted_empty_row;
    long noted_repeated_header;
} gt_table;

/* Finds the separator and the header, which is the early row that holds the most of the `expected`
 * names, or else the most text. Of `settings`, it reads `decimal` and `converter`. Close the table
 * even after a failure. */
gt_status gt_table_open(gt_table *table, const char *path, const char *const *expected,
                        int expected_count, const gt_table_settings *settings, gt_text *notes,
                        gt_error *error);
void gt_table_close(gt_table *table);

/* The column of that name, as gt_compare_names() matches it, or -1. */
int gt_table_find(const gt_table *table, const char *name);

/* The error for a missing column. It lists the columns that there are, and ends with `remedy`. */
gt_status gt_table_refuse_missing_column(const gt_table *table, const char *name,
                                         const char *remedy, gt_error *error);

/* Goes back to before the first row of data. */
void gt_table_rewind(gt_table *table);

/* Finds the decimal mark, and rewinds. Only the given columns count, so that one that is never
 * read, such as a version number, cannot mislead. */
void gt_table_focus(gt_table *table, const int *columns, int count);

/* Moves to the next row. `found` says whether there was one. */
gt_status gt_table_next(gt_table *table, bool *found, gt_error *error);

/* The functions below work on a cell of the current row. */

static inline const char *gt_table_cell(const gt_table *table, int column) {
    return table->csv->cells[column];
}

/* Whether the cell is a number under either decimal mark, or a truth value. */
bool gt_table_holds_number(const gt_table *table, int column);

/* Reads the cell as a number within a float's range. Truth values are 1 and 0. */
gt_status gt_table_number(const gt_table *table, int column, double *value, gt_error *error);

/* The same for `cell`, which is the part of the cell that should be a number. */
gt_status gt_table_number_in(const gt_table *table, int column, const char *cell, double *value,
                             gt_error *error);

/* Reads the cell as gt_read_flag() does. */
gt_status gt_table_flag(const gt_table *table, int column, bool *is_set, gt_error *error);

/* The error for a cell that holds a whole array. */
gt_status gt_table_refuse_array(const gt_table *table, int column, gt_error *error);

/* The error for a bad cell: `file:line: column "name" holds "cell", <cause>`. */
gt_status gt_table_refuse_cell(const gt_table *table, int column, const char *cause,
                               gt_error *error);

#endif
