/* Turning the action and the measurements in the rows of a table into numbers. */
#ifndef GT_CLINICAL_READING_VISIT_CELLS_H
#define GT_CLINICAL_READING_VISIT_CELLS_H

#include "clinical/reading/visit_source.h"

/* How many cells of some kind a column has had, and the first of them. */
typedef struct {
    int count;
    long line;
    const char *cell;
} gt_cell_count;

/* What one column's cells have been so far. */
typedef struct {
    gt_cell_count missing_words; /* other than the usual ones, such as NA */
    gt_cell_count unknown_categories;
    gt_cell_count limits; /* such as <0.01 */
    gt_cell_count bare;   /* numbers without a unit, other than limits */
    gt_cell_count with_unit;
    gt_cell_count booleans;
    gt_cell_count non_binary; /* numbers other than 0 and 1 */
    const char *unit;         /* of `with_unit` */
} gt_column_counts;

typedef struct {
    gt_visit_source *source;
    gt_visits *visits;
    gt_column_counts *counts; /* [1 + column_count], the action's first */
} gt_cell_reader;

gt_status gt_cell_reader_init(gt_cell_reader *reader, gt_visit_source *source, gt_visits *visits,
                              gt_error *error);

/* Reads the source's present row. cells: [1 + column_count], as in gt_visit */
gt_status gt_cell_reader_read(gt_cell_reader *reader, double *cells, gt_error *error);

/* Notes each kind of cell that had to be interpreted. A surveyed schema gets its columns' units. */
gt_status gt_cell_reader_finish(gt_cell_reader *reader, gt_error *error);

#endif
