/* Splits a stream into rows of cells as RFC 4180 does, with any separator and any line ending. */
#ifndef GT_TABLE_CSV_H
#define GT_TABLE_CSV_H

#include "base/text.h"

#include <stdio.h>

enum { GT_MAX_COLUMNS = 1 << 14, GT_MAX_ROW_BYTES = 1 << 22 };

/* Where a row starts. Lines are counted from 1. */
typedef struct {
    long offset, line;
} gt_csv_position;

typedef struct {
    FILE *stream;
    const char *path; /* for messages */
    char separator;
    long next_line; /* the line that the stream stands on */

    /* The rest describes the row that was read last. */
    long line;
    /* The line of a row of empty cells, such as ",,", that was skipped before it, or 0. A line with
     * nothing on it does not count. */
    long empty_row_line;
    int count;                   /* of its cells; 0 at the end of the file */
    char *cells[GT_MAX_COLUMNS]; /* without the spaces around them; they point into `bytes` */
    char bytes[GT_MAX_ROW_BYTES];
} gt_csv;

/* Reads the next row in which some cell is not empty. */
gt_status gt_csv_next(gt_csv *csv, gt_error *error);

gt_csv_position gt_csv_tell(const gt_csv *csv);
void gt_csv_seek(gt_csv *csv, gt_csv_position position);

/* Writes `prefix` and `cell` as one cell, in quotes if need be. If a spreadsheet would run it as a
 * formula, an apostrophe goes first. */
void gt_csv_add_cell(gt_text *text, const char *prefix, const char *cell);

/* The cell without the apostrophe that gt_csv_add_cell() puts before a formula. */
const char *gt_csv_unescape(const char *cell);

#endif
