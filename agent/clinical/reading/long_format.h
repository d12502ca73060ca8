/* Recognising a table in long format, with one measurement a row where a visit should be. */
#ifndef GT_CLINICAL_READING_LONG_FORMAT_H
#define GT_CLINICAL_READING_LONG_FORMAT_H

#include "clinical/visits.h"

/* Goes by the columns' names. `status` is how reading the table has ended: the warning is added to
 * a refusal, and to the table's notes after a success. */
void gt_warn_of_long_format(const gt_table *table, gt_status status, gt_error *error);

/* Goes by the rows, which must be sorted. It refuses if many share a patient and a time, and a
 * category tells nearly all of those apart. */
gt_status gt_refuse_long_format(const gt_visits *visits, gt_error *error);

#endif
