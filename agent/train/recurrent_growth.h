/* Training a policy on sequences and, if it is a recurrent tree, growing and pruning it too. This
 * is algorithm 1 of Pace, Chan and van der Schaar 2022. */
#ifndef GT_TRAIN_RECURRENT_GROWTH_H
#define GT_TRAIN_RECURRENT_GROWTH_H

#include "train/sequence_trainer.h"

/* The header of the columns that gt_fit_and_grow() writes to its log. */
#define GT_GROWTH_COLUMNS "stage,gates,updates,validation\n"

/* A CSV table that gains a row at each stage. */
typedef struct {
    gt_text *rows;
    const char *prefix; /* the caller's own first cells of each row, with a comma after each */
} gt_growth_log;

/* Sets `*policy` to the result, or after an interrupt to the best so far. If its shape has changed,
 * that is a new policy in `arena`. A separate history tree keeps its shape unless
 * `grows_history_tree` is true. */
gt_status gt_fit_and_grow(gt_sequence_trainer *trainer, gt_policy **policy, bool grows_history_tree,
                          gt_growth_log log, gt_arena *arena, gt_error *error);

#endif
