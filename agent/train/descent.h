/* Fitting any policy to recorded decisions by Adam, with early stopping. */
#ifndef GT_TRAIN_DESCENT_H
#define GT_TRAIN_DESCENT_H

#include "policy/sequence.h"

/* What every start of one fit shares. */
typedef struct {
    const gt_kernel *kernel;
    gt_monitor *monitor;
    gt_blocks training, validation;
    bool continuous;
} gt_fit_data;

typedef struct {
    const gt_fit_data *data;
    const gt_settings *settings;
    gt_random random;
    int64_t updates; /* so far */
    double score;    /* on validation, of the last descent's result; lower is better */
} gt_descender;

/* Leaves the policy with the parameters that did best on validation, which may be its first.
 * thawed: [parameter_count], those that may move, or NULL for all */
gt_status gt_descend(gt_descender *descender, gt_policy *policy, int updates, const bool *thawed,
                     gt_error *error);

#endif
