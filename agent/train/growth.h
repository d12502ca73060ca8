/* One start of a fit: descent, and for a tree, growth and pruning (the paper's algorithm 1). */
#ifndef GT_TRAIN_GROWTH_H
#define GT_TRAIN_GROWTH_H

#include "train/descent.h"

/* The header of what gt_fit_and_grow() adds to its log. */
#define GT_GROWTH_COLUMNS "fold,start,stage,gates,updates,validation\n"

/* Sets `*policy` to the result, which lives in `arena`. Each row of the log begins with `prefix`.
 */
gt_status gt_fit_and_grow(gt_descender *descender, gt_policy **policy, gt_arena *arena,
                          const char *prefix, gt_text *log, gt_error *error);

#endif
