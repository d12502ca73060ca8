/* Supervised training of any policy on sequences: Adam with backpropagation through time, and early
 * stopping on a validation set. */
#ifndef GT_TRAIN_SEQUENCE_TRAINER_H
#define GT_TRAIN_SEQUENCE_TRAINER_H

#include "base/monitor.h"
#include "config/settings.h"
#include "policy/unroller.h"
#include "train/journal.h"

/* It is only read, so trainers on several threads may share it. */
typedef struct {
    gt_sequences training;
    gt_sequences validation;
    bool continuous; /* whether the targets are continuous actions, and not one-hot */
} gt_sequence_dataset;

/* The coefficients of the terms that are added to the action loss. */
typedef struct {
    double split;     /* on gates that send most steps one way */
    double l1;        /* on the size of the weights */
    double leaf_loss; /* on the action loss of each leaf of a recurrent tree by itself */
    double evolution; /* on a recurrent tree's error in predicting the next observation */
    double
        consistency; /* on acting otherwise for the predicted observation than for the real one */
} gt_sequence_penalties;

typedef struct {
    const gt_sequence_dataset *dataset;
    const gt_fit_settings *settings;
    gt_sequence_penalties penalties;
    const gt_kernel *kernel;
    gt_monitor *monitor;
    gt_random random;     /* It must differ from that of any other trainer with the same journal. */
    gt_journal *journal;  /* keeps the result of each call; may be NULL */
    bool has_checkpoints; /* whether the journal also keeps the state within a call */

    int64_t updates; /* over all calls of gt_sequence_trainer_fit() */
    /* The validation loss of the last call's result, or 1 - AUROC if the settings choose by that.
     */
    double validation_error;
} gt_sequence_trainer;

/* Leaves the policy with the parameters that did best on validation, which may be its first. It
 * does so even if it is interrupted.
 * trainable: [parameter_count], those that may change, or NULL for all */
gt_status gt_sequence_trainer_fit(gt_sequence_trainer *trainer, gt_policy *policy, int max_updates,
                                  const bool *trainable, gt_error *error);

#endif
