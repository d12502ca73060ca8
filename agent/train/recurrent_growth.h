/* One start of a fit: descent, and for a tree, growth and pruning (the paper's algorithm 1). */
#ifndef GT_TRAIN_RECURRENT_GROWTH_H
#define GT_TRAIN_RECURRENT_GROWTH_H

#include "train/sequence_trainer.h"

/* The header of what gt_fit_and_grow() adds to its log. */
#define GT_GROWTH_COLUMNS "fold,start,stage,gates,updates,validation\n"

/* Sets `*policy` to the result, which lives in `arena`. Each row of the log begins with `prefix`.
 */
gt_status gt_fit_and_grow(gt_sequence_trainer *descender, gt_policy **policy, gt_arena *arena,
                          const char *prefix, gt_text *log, gt_error *error);

#endif
