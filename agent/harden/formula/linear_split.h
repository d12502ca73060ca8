/* The line that best parts some samples for two linear maps to continuous actions, as in a model
 * tree. The maps are fitted to the errors that rules make there. */
#ifndef GT_HARDEN_FORMULA_LINEAR_SPLIT_H
#define GT_HARDEN_FORMULA_LINEAR_SPLIT_H

#include "harden/formula/best_split.h"
#include "harden/taped_loss.h"

/* The maps read at most this many inputs: those that say most about the errors. */
enum { GT_MAX_REGRESSORS = 12 };

typedef struct {
    gt_split split;
    /* The squared error that two maps remove and one does not, in the units of gt_taped_loss_run()
     * and summed over the samples. It is 0 if there is no split, and the rest is then unset. */
    double gain;
    int counts[2]; /* of the samples on the split's side, and on the other */
    /* [2][outputs][1 + regressor_count]: what each side adds to the actions, the constant first */
    double *corrections;
} gt_linear_split;

typedef struct {
    int regressors[GT_MAX_REGRESSORS];
    int regressor_count;
    gt_moments *moments; /* [inputs]: of the samples */
    gt_linear_split splits[GT_SPLIT_KINDS];
} gt_linear_splits;

/* `loss` gives the rules and the actions' weights. The result lives in `arena`.
 * samples: [count], at least one */
gt_status gt_find_linear_splits(gt_taped_loss *loss, const float *const *samples, int count,
                                gt_arena *arena, gt_linear_splits *found, gt_error *error);

#endif
