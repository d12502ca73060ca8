/* Reads demonstrations from a table. Each row is a step, with its episode and its action. */
#ifndef GT_DATA_DEMOS_H
#define GT_DATA_DEMOS_H

#include "base/monitor.h"
#include "config/settings.h"
#include "data/samples.h"
#include "data/schema.h"
#include "env/spaces.h"

typedef struct {
    gt_arena arena;
    gt_samples samples;
    gt_spaces spaces;
    /* Learning must not depend on the order of the columns, so if no task orders the inputs, they
     * are sorted by name. Entry i is then the input that came from the table's i-th input column.
     * It is NULL if the inputs are in a task's order. */
    int *table_order;
    /* For each input, and then each number of a continuous action: its range without outliers. */
    gt_range *ranges;
} gt_demos;

/* Reads the table `settings->demos`. `task_spaces` is what the table must fit, or NULL to infer the
 * spaces from the table. Free the demos even after a failure. */
gt_status gt_demos_read(gt_demos *demos, const gt_spaces *task_spaces,
                        const gt_table_settings *settings, gt_monitor *monitor, gt_text *notes,
                        gt_error *error);
/* The same, for a table that need not be split, and so may have a single episode. */
gt_status gt_demos_read_any(gt_demos *demos, const gt_spaces *task_spaces,
                            const gt_table_settings *settings, gt_monitor *monitor, gt_text *notes,
                            gt_error *error);

/* Clips the outliers in samples that came from these demos, so that learning is not ruled by them.
 * It does nothing unless a table was read. */
void gt_demos_clip_outliers(const gt_demos *demos, gt_samples *samples);

void gt_demos_free(gt_demos *demos);

#endif
