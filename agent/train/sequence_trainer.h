/* Fitting any policy to recorded decisions by Adam, with early stopping. */
#ifndef GT_TRAIN_SEQUENCE_TRAINER_H
#define GT_TRAIN_SEQUENCE_TRAINER_H

#include "policy/unroller.h"

/* What every start of one fit shares. */
typedef struct {
    const gt_kernel *kernel;
    gt_monitor *monitor;
    gt_sequences training, validation;
    bool continuous;
} gt_fit_data;

typedef struct {
    const gt_fit_data *data;
    const gt_settings *settings;
    gt_random random;
    int64_t updates; /* so far */
    double score;    /* on validation, of the last descent's result; lower is better */
} gt_sequence_trainer;

/* Leaves the policy with the parameters that did best on validation, which may be its first.
 * thawed: [parameter_count], those that may move, or NULL for all */
gt_status gt_sequence_trainer_fit(gt_sequence_trainer *descender, gt_policy *policy, int updates,
                                  const bool *thawed, gt_error *error);

#endif
