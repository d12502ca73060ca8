/* Loading the rows of a table of visits into memory, once its columns are known. A first pass
 * checks the ids and times and measures the memory needed, and a second pass reads the rows. They
 * are then sorted by patient and time. */
#ifndef GT_CLINICAL_READING_VISIT_LOADER_H
#define GT_CLINICAL_READING_VISIT_LOADER_H

#include "clinical/reading/visit_source.h"

/* visits->schema, visits->spaces and source->columns must be set. */
gt_status gt_visits_load(gt_visits *visits, gt_visit_source *source,
                         const gt_table_settings *settings, gt_monitor *monitor, gt_error *error);

#endif
