/* A table's column of actions, written as whole numbers or as words. */
#ifndef GT_DATA_ACTIONS_H
#define GT_DATA_ACTIONS_H

#include "data/samples.h"
#include "env/spaces.h"
#include "table/table.h"

typedef struct {
    int column;
    const gt_spaces *given; /* the actions that there are, or NULL to take them from the table */
    gt_arena arena;
    int count; /* of the different actions so far */
    const char *words[GT_MAX_ACTIONS];
    double numbers[GT_MAX_ACTIONS]; /* NaN for a word */
} gt_action_reader;

/* Gives the row's action a number that holds until gt_actions_finish(). */
gt_status gt_action_read(gt_action_reader *reader, const gt_table *table, float *action,
                         gt_error *error);

/* Turns the samples' actions into indices. `spaces` keeps any actions that it has if they cover the
 * table's. Otherwise it gets the range of the numbers, or the words in alphabetical order. */
gt_status gt_actions_finish(const gt_action_reader *reader, gt_samples *samples, gt_spaces *spaces,
                            gt_arena *arena, gt_error *error);

/* Adds the cell of the action with that index, or of that amount. */
void gt_action_add_cell(gt_text *text, const char *prefix, const gt_spaces *spaces, double action);

/* Adds the cells of the action that an answer chooses, or their columns' names: action, or else
 * action_0, action_1 and so on. */
void gt_answer_add_cells(gt_text *text, const gt_spaces *spaces, const double *answer);
void gt_answer_add_names(gt_text *text, const gt_spaces *spaces);

#endif
