/* Which columns of a table are the observation. */
#ifndef GT_TABLE_COLUMNS_H
#define GT_TABLE_COLUMNS_H

#include "env/spaces.h"
#include "table/table.h"

typedef struct {
    int count;
    int at[GT_MAX_OBSERVATIONS];
} gt_columns;

bool gt_columns_hold(const gt_columns *columns, int column);

/* The column of that name, or -1. Rules know "speed (m/s)" as speed_m_s, which must then fit one
 * column only. */
int gt_column_find(const gt_table *table, const char *name);

/* `list` has commas between its names, and may be NULL. */
gt_status gt_columns_listed(const gt_table *table, const char *list, const char *remedy,
                            gt_columns *columns, gt_error *error);

/* The columns of the option features. Without it, every named column in the table's order, except
 * those of the options id, time, action and ignore, and an episode log's usual bookkeeping. */
gt_status gt_columns_offered(const gt_table *table, const gt_table_settings *settings,
                             gt_columns *columns, gt_error *error);

/* The columns for `spaces`, by name. They go by position if the option features lists them, or if
 * no name is found and the table offers just as many. Focuses the table on them. */
gt_status gt_columns_for(gt_table *table, const gt_spaces *spaces,
                         const gt_table_settings *settings, gt_columns *columns, gt_error *error);

/* Reads them from the table's row. */
gt_status gt_columns_read(const gt_table *table, const gt_columns *columns, float *observation,
                          gt_error *error);

#endif
