/* Rows of cells as RFC 4180 has them, with any separator and any line ending. */
#ifndef GT_TABLE_CSV_H
#define GT_TABLE_CSV_H

#include "base/text.h"

#include <stdio.h>

enum { GT_MAX_COLUMNS = 1 << 14, GT_MAX_ROW_BYTES = 1 << 22 };

/* Where a row starts. */
typedef struct {
    long offset, line;
} gt_csv_place;

typedef struct {
    FILE *stream;
    const char *path;
    char separator;
    long next_line;

    /* The row that was read last. Spaces around a cell are dropped. */
    long line;
    long hollow_line; /* of a row of empty cells that was skipped before it, or 0 */
    int count;        /* 0 at the end of the file */
    char *cells[GT_MAX_COLUMNS];
    char bytes[GT_MAX_ROW_BYTES];
} gt_csv;

/* Reads the next row that has a cell which is not empty. */
gt_status gt_csv_next(gt_csv *csv, gt_error *error);

gt_csv_place gt_csv_tell(const gt_csv *csv);
void gt_csv_seek(gt_csv *csv, gt_csv_place place);

/* Adds a cell: quoted if need be, and after an apostrophe if a spreadsheet would run it. */
void gt_csv_add_cell(gt_text *text, const char *prefix, const char *cell);

#endif
