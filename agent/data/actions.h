/* Reads and writes a table's column of actions, which holds whole numbers or words. */
#ifndef GT_DATA_ACTIONS_H
#define GT_DATA_ACTIONS_H

#include "data/samples.h"
#include "env/spaces.h"
#include "table/columns.h"

/* The action space may be known only after the last row. Until then, each distinct action has a
 * provisional index, in the order in which they first appear. */
typedef struct {
    /* Several columns of whole numbers make one action, which is named like the tuple "(1, 0)". */
    const gt_columns *columns;
    const gt_spaces *task_spaces; /* the allowed actions, or NULL to infer them from the table */
    gt_arena arena;
    int count;                         /* of the distinct actions so far */
    const char *cells[GT_MAX_ACTIONS]; /* each as it was first written */
    double numbers[GT_MAX_ACTIONS];    /* NaN for a word */
} gt_action_parser;

/* Sets `action` to the provisional index of the current row's action. */
gt_status gt_action_parse(gt_action_parser *parser, const gt_table *table, float *action,
                          gt_error *error);

/* Replaces the samples' provisional indices by indices into `spaces`. If `spaces` does not have all
 * of the table's actions, it gets the range of their numbers, or their words in alphabetical order.
 */
gt_status gt_action_parser_finish(const gt_action_parser *parser, gt_samples *samples,
                                  gt_spaces *spaces, gt_arena *arena, gt_error *error);

/* Writes one cell. `action` is a discrete action's index, or one number of a continuous action. */
void gt_action_add_cell(gt_text *text, const char *prefix, const gt_spaces *spaces, double action);

/* Writes the cells of the action that a policy's output chooses. The output is a probability for
 * each discrete action, or a continuous action. */
void gt_action_add_chosen_cells(gt_text *text, const gt_spaces *spaces, const double *output);

/* Writes the header for those cells: action, or else action_0, action_1 and so on. */
void gt_action_add_header(gt_text *text, const gt_spaces *spaces);

#endif
