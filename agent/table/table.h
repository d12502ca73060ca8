/* The one reader of users' tables. It streams, so a table may be larger than memory. What it skips
 * goes into its notes, and what it cannot read is an error with file, line, column and cause. */
#ifndef GT_TABLE_TABLE_H
#define GT_TABLE_TABLE_H

#include "config/settings.h"
#include "table/csv.h"

typedef struct {
    gt_arena arena;
    gt_csv *csv;
    const char *path;
    long header_line;
    gt_csv_place body;
    int columns;
    const char **names; /* [columns]; empty for a column without a name */
    char mark;          /* the decimal mark, or 0 if nothing in the table shows it */
    long mark_line;     /* where it shows, or 0 if the user named it */
    long noted_line;    /* the last row of empty cells in the notes */
    long noted_header;  /* and the last repeated header */
    gt_text *notes;     /* one a line */
} gt_table;

/* Finds the separator and the header, which is the early row that holds most of `expected`, or
 * else most text. Reads the option decimal. Close the table even after a failure. */
gt_status gt_table_open(gt_table *table, const char *path, const char *const *expected,
                        int expected_count, const gt_table_settings *settings, gt_text *notes,
                        gt_error *error);
void gt_table_close(gt_table *table);

/* Whether two names are one: letter case and the spelling of gaps between words do not count. */
int gt_compare_names(const char *a, const char *b);

/* The column of that name, or -1. */
int gt_table_find(const gt_table *table, const char *name);
/* Refuses, saying that the column `name` is missing, which columns there are, and `remedy`. */
gt_status gt_table_lacks(const gt_table *table, const char *name, const char *remedy,
                         gt_error *error);

/* Goes back before the first row. */
void gt_table_rewind(gt_table *table);

/* Rewinds, and lets these columns alone show the decimal mark. */
void gt_table_focus(gt_table *table, const int *columns, int count);

/* Moves to the next row, if there is one. */
gt_status gt_table_next(gt_table *table, bool *found, gt_error *error);

static inline const char *gt_table_cell(const gt_table *table, int column) {
    return table->csv->cells[column];
}

/* Whether a cell of this row is a number under either decimal mark, or a truth value. */
bool gt_table_holds_number(const gt_table *table, int column);

/* A cell of this row, within a float's range. Truth values are 1 and 0. */
gt_status gt_table_number(const gt_table *table, int column, double *value, gt_error *error);

/* Refuses a cell of this row: `file:line: column "name" holds "cell", <cause>`. */
gt_status gt_table_refuse(const gt_table *table, int column, const char *cause, gt_error *error);

/* Whether a cell stands for a missing value. */
bool gt_is_missing(const char *cell);

#endif
