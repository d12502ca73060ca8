/* Reads demonstrations as visits, so that a task's model can be scored on any table that `distill`
 * reads. Each episode is a patient, and each step a visit. */
#ifndef GT_CLINICAL_READING_EPISODE_VISITS_H
#define GT_CLINICAL_READING_EPISODE_VISITS_H

#include "clinical/visits.h"

/* Whether the table marks episodes, and cannot be read as a table of visits. */
bool gt_is_log_of_episodes(const char *path, const gt_spaces *spaces,
                           const gt_table_settings *settings);

/* As gt_visits_read(). `schema` has a column for each observation of `spaces`. */
gt_status gt_visits_from_episodes(gt_visits *visits, const char *path, const gt_schema *schema,
                                  const gt_spaces *spaces, const gt_table_settings *settings,
                                  gt_monitor *monitor, gt_error *error);

#endif
