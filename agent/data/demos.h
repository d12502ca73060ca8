/* Demonstrations from a table: one row a step, with its episode and its action. */
#ifndef GT_DATA_DEMOS_H
#define GT_DATA_DEMOS_H

#include "base/monitor.h"
#include "config/settings.h"
#include "data/samples.h"
#include "env/spaces.h"

typedef struct {
    gt_arena arena;
    gt_samples samples;
    gt_spaces spaces;
    /* Learning must not depend on the order of the columns, so inputs that no task orders are
     * sorted by name. This gives the input for each of them in the table's own order, or is NULL.
     */
    int *table_order;
} gt_demos;

/* Reads the options demos, id, action, features, ignore and decimal. `given` is the spaces that
 * the table must fit, or NULL. Free the demos even after a failure. */
gt_status gt_demos_read(gt_demos *demos, const gt_spaces *given, const gt_table_settings *settings,
                        gt_monitor *monitor, gt_text *notes, gt_error *error);
void gt_demos_free(gt_demos *demos);

#endif
