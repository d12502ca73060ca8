/* Finds the columns of a log that hold the action and the action mask. */
#ifndef GT_DATA_ACTION_COLUMNS_H
#define GT_DATA_ACTION_COLUMNS_H

#include "table/columns.h"
#include "table/log_columns.h"

/* `name` is the option action: a column, the stem of numbered columns, or a list with commas.
 * `task_spaces` may be NULL. log: [table->columns] */
gt_status gt_action_columns_find(const gt_table *table, const gt_log_column *log,
                                 const gt_spaces *task_spaces, const char *name,
                                 gt_columns *actions, gt_error *error);

/* Whether the columns hold more fractions than a few typing errors would explain. It rewinds. */
bool gt_actions_look_continuous(gt_table *table, const gt_columns *actions);

/* Finds one column for each discrete action, or else none. `task_spaces` may be NULL, and gets none
 * unless it has masks. It rewinds. */
gt_status gt_mask_columns_find(gt_table *table, const gt_spaces *task_spaces,
                               const gt_table_settings *settings, gt_columns *masks,
                               gt_error *error);

/* Reads the mask of the table's current row. allowed: [masks->count] */
gt_status gt_mask_read(const gt_table *table, const gt_columns *masks, uint8_t *allowed,
                       gt_error *error);

#endif
