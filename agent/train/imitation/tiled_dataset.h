/* Samples in the form that imitation trains on. They are shuffled into SIMD tiles once, so that a
 * minibatch is a few whole tiles and nothing has to be gathered for it. For a model with memory,
 * whole episodes are shuffled into the lanes, and the tiles are their steps. */
#ifndef GT_TRAIN_IMITATION_TILED_DATASET_H
#define GT_TRAIN_IMITATION_TILED_DATASET_H

#include "data/samples.h"
#include "data/sequences.h"
#include "policy/model.h"

#include <glasstree/teacher.h>

/* It starts as zeros. A tile has one sample in each lane. Its rows are the normalised inputs, and
 * then a target for each action. A discrete target is multiplied by the sample's weight, and a
 * continuous one is scaled as the policy's outputs are. Any action mask comes last. */
typedef struct {
    gt_arena arena;
    const gt_row **tiles; /* [count][rows] */
    int count;
    int action_mask_offset; /* as in gt_batch */
    /* For a model with memory, these stand in place of `tiles`, and `count` sums their steps. */
    gt_sequences sequences;
} gt_tiled_dataset;

/* How the targets and weights of discrete actions are made. With zeros, a target is the teacher's
 * action, one-hot, and every weight is 1. */
typedef struct {
    gt_scores scores; /* what the samples hold beside the action */
    bool soft;        /* the targets are the teacher's probabilities */
    bool viper;       /* a sample's weight is the range of its Q-values or log-probabilities */
    bool balanced;    /* it is divided by the square root of its action's frequency */
} gt_targets;

/* Moves `samples` into the dataset, in the normalisation of `model`, and leaves them empty. */
gt_status gt_tiled_dataset_add(gt_tiled_dataset *dataset, gt_samples *samples,
                               const gt_model *model, gt_targets targets, gt_random *random,
                               gt_error *error);

/* Leaves it empty and usable. */
void gt_tiled_dataset_free(gt_tiled_dataset *dataset);

#endif
