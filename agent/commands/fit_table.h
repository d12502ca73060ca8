/* Reading the table for `glasstree fit`. How it is read depends on --init: a soft model dictates
 * the columns and the actions, a guideline only those that it names, and otherwise all are
 * inferred. */
#ifndef GT_COMMANDS_FIT_TABLE_H
#define GT_COMMANDS_FIT_TABLE_H

#include "clinical/visits.h"
#include "train/job.h"

/* Fills `visits`, and its notes. If the job has a model to start from, `init` becomes a view of
 * that with a schema. `given` are the options that the user set. */
gt_status gt_fit_read_table(gt_job *job, const char *path, gt_visits *visits, gt_model *init,
                            gt_error *error);

#endif
