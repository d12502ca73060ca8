/* Works out what each column of a table of demonstrations is for. */
#ifndef GT_DATA_DEMO_COLUMNS_H
#define GT_DATA_DEMO_COLUMNS_H

#include "data/episodes.h"

/* It starts as zeros. */
typedef struct {
    gt_columns inputs;  /* in the order of the observation */
    gt_spaces spaces;   /* It has actions only if the task was given or recognised. */
    int *table_order;   /* as in gt_demos */
    gt_columns actions; /* one for a discrete action, or one for each number of any other */
    bool continuous;
    gt_columns masks; /* one for each discrete action, or none */
    gt_episode_marks episodes;

    /* These are no inputs, because they hold no number in the first row, which is on that line. */
    gt_columns text;
    long first_line;
} gt_demo_columns;

/* Fills `columns`, and leaves the table on its first row. `task_spaces` is what the table must fit,
 * or NULL to infer the observation from the table. */
gt_status gt_demo_columns_find(gt_demo_columns *columns, gt_table *table,
                               const gt_spaces *task_spaces, const gt_table_settings *settings,
                               gt_arena *arena, gt_error *error);

/* Refuses if the current row has a number in a column that was taken for text. */
gt_status gt_demo_columns_check_text(const gt_demo_columns *columns, const gt_table *table,
                                     gt_error *error);

#endif
