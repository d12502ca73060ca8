/* Finds the columns of a log that lie in the future, whatever their names: those that hold what
 * another column holds one step later. */
#ifndef GT_DATA_FUTURE_COLUMNS_H
#define GT_DATA_FUTURE_COLUMNS_H

#include "data/episodes.h"

/* Takes such columns out of `inputs`, with a note, and rewinds. It looks at the first rows only,
 * and passes over cells that it cannot read. log: [table->columns] */
gt_status gt_drop_future_columns(gt_table *table, const gt_log_column *log,
                                 const gt_episode_marks *marks, const gt_columns *actions,
                                 gt_columns *inputs, gt_error *error);

#endif
