/* Rows of one patient that have the same time, and what --duplicates does with them. */
#ifndef GT_CLINICAL_READING_DUPLICATE_VISITS_H
#define GT_CLINICAL_READING_DUPLICATE_VISITS_H

#include "clinical/visits.h"

/* Refuses, merges or keeps them, as the schema says. The visits must be sorted by patient, time and
 * row. It sets `row_count` and `visit_of_row`, and may lower `count`. */
gt_status gt_resolve_duplicates(gt_visits *visits, gt_error *error);

#endif
