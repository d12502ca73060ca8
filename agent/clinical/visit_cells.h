/* Turning the action and the measurements in one row of a table into numbers. */
#ifndef GT_CLINICAL_VISIT_CELLS_H
#define GT_CLINICAL_VISIT_CELLS_H

#include "clinical/visit_source.h"

/* Reads the source's present row. The first unknown category in each column is noted in `visits`.
 * cells: [1 + column_count], as in gt_visit
 * noted: [column_count], whether a column has had that note, which it updates */
gt_status gt_visit_cells_read(const gt_visit_source *source, gt_visits *visits, double *cells,
                              bool *noted, gt_error *error);

#endif
