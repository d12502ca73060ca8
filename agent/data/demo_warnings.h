/* Warnings about demonstrations that read without an error, and yet would mislead. */
#ifndef GT_DATA_DEMO_WARNINGS_H
#define GT_DATA_DEMO_WARNINGS_H

#include "data/demos.h"
#include "table/columns.h"

/* Adds to the table's notes: an input that float32 blurs, an input that copies the action, and
 * whole numbers that became many separate actions. The demonstrations have been read from `table`,
 * which this may rewind. */
gt_status gt_demos_warn(const gt_demos *demos, gt_table *table, const gt_columns *inputs,
                        bool has_task, gt_error *error);

#endif
