/* A table of visits while it is read: what gt_visits_read() and gt_visits_survey() share. */
#ifndef GT_CLINICAL_VISIT_SOURCE_H
#define GT_CLINICAL_VISIT_SOURCE_H

#include "clinical/visits.h"

typedef struct {
    gt_table table;
    int id, time, action, cohort; /* columns of the table, or -1 */
    int columns[GT_MAX_OBSERVATIONS];
} gt_visit_source;

gt_status gt_source_open(gt_visit_source *source, gt_visits *visits, bool needs_action,
                         const gt_table_settings *settings, gt_error *error);
gt_status gt_source_load(gt_visit_source *source, gt_visits *visits,
                         const gt_table_settings *settings, gt_monitor *monitor, gt_error *error);

#endif
