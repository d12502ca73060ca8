/* Chooses the columns of a table that make up the observation. */
#ifndef GT_TABLE_COLUMNS_H
#define GT_TABLE_COLUMNS_H

#include "env/spaces.h"
#include "table/table.h"

/* A list of a table's columns, by their indices. */
typedef struct {
    int count;
    int indices[GT_MAX_OBSERVATIONS];
} gt_columns;

/* Whether the list contains that column. */
bool gt_columns_contain(const gt_columns *columns, int column);

/* As gt_table_find(), but `name` may also be the identifier that rules use for a column, such as
 * speed_m_s for "speed (m/s)". An identifier that fits several columns finds none. */
int gt_column_find(const gt_table *table, const char *name);

/* The columns that `list` names, with commas between. `list` may be NULL. `remedy` ends the message
 * if one is missing. */
gt_status gt_columns_from_list(const gt_table *table, const char *list, const char *remedy,
                               gt_columns *columns, gt_error *error);

/* The columns that may be inputs. They are those of the option features, if it is set. Otherwise
 * they are all named columns in the table's order, except those of the options id, time, action and
 * ignore, and an episode log's columns that log_columns.h rules out. It may rewind. */
gt_status gt_columns_possible_inputs(gt_table *table, const gt_table_settings *settings,
                                     gt_columns *columns, gt_error *error);

/* Finds a column for each observation of `spaces`, and focuses the table on them. They are matched
 * by name. They are matched by position if the option features lists them, or if no name matches
 * and the table has just the right number of possible inputs. */
gt_status gt_columns_match_observation(gt_table *table, const gt_spaces *spaces,
                                       const gt_table_settings *settings, gt_columns *columns,
                                       gt_error *error);

/* Whether every observation of `spaces` has a column of its name. */
bool gt_columns_have_names(const gt_table *table, const gt_spaces *spaces);

/* Matches the possible inputs in `columns` by position, for a table that lacks some name. */
gt_status gt_columns_match_in_order(gt_table *table, const gt_spaces *spaces, gt_columns *columns,
                                    gt_error *error);

/* Refuses if one of the columns holds a whole array in its first cell. It rewinds. */
gt_status gt_columns_check_arrays(gt_table *table, const gt_columns *columns, gt_error *error);

/* Reads the columns from the table's current row. values: [columns->count] */
gt_status gt_columns_read(const gt_table *table, const gt_columns *columns, float *values,
                          gt_error *error);

#endif
