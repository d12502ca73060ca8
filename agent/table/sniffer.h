/* Finds a table's separator, and which of its first rows is the header. */
#ifndef GT_TABLE_SNIFFER_H
#define GT_TABLE_SNIFFER_H

#include "table/csv.h"

typedef struct {
    gt_csv_position first_row; /* after any line that declares the separator */
    gt_csv_position header;    /* the rows before it are titles */
} gt_csv_layout;

/* Tries each usual separator, and sets the one that gives the best header. That is the row that
 * holds the most of the `expected` names, or else the most cells of text. `csv` must stand at its
 * start, and is left anywhere. */
gt_status gt_csv_sniff(gt_csv *csv, const char *const *expected, int expected_count,
                       gt_csv_layout *layout, gt_error *error);

/* The error for a table without a header. */
gt_status gt_csv_refuse_headless(const gt_csv *csv, gt_error *error);

#endif
