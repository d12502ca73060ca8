/* Running a policy over a batch of samples: the one loop behind every gradient step. */
#ifndef GT_POLICY_BATCH_H
#define GT_POLICY_BATCH_H

#include "policy/policy.h"

/* A minibatch. Each sample is a record: the policy's inputs, then whatever the loss needs. */
typedef struct {
    const float *records; /* [any][width] */
    int width;
    const int32_t *order; /* [count] records to use, or NULL for the first `count` */
    int count;
    /* Where a record has its action mask, as a 0 or a 1 for each action. It is 0 without masks. */
    int action_mask_offset;
    const gt_row *const *tiles; /* if not NULL, the samples as tiles, in place of records */
} gt_batch;

/* Returns the tile's share of the loss, and sets work->d_output. Row i of work->input holds number
 * i of each record. */
typedef double (*gt_loss)(void *context, gt_workspace *work);

/* What a gradient step minimises: a loss, plus two penalties that are off at 0. */
typedef struct {
    gt_loss loss;
    void *context;        /* passed to `loss` */
    double split_penalty; /* the weight of the penalty on gates that split the batch unevenly */
    double l1;            /* the weight of the sum of the absolute weights */
} gt_objective;

/* Allocates the buffers. `width` is that of the widest record that the workspace will see. */
gt_status gt_workspace_init(gt_workspace *work, const gt_policy *policy, const gt_kernel *kernel,
                            int width, gt_arena *arena, gt_error *error);

/* Fills work->output for the tile that starts at sample `first`, and returns its sample count. The
 * lanes past those hold no meaning, so no backward pass may follow. The workspace must have been
 * prepared. */
int gt_batch_predict(gt_workspace *work, const gt_batch *batch, int first);

/* Runs a critic, which has one output, on the whole batch. values: [batch->count] */
void gt_batch_predict_values(gt_workspace *work, const gt_batch *batch, float *values);

/* Returns the objective with its penalties, and writes its gradient. */
double gt_batch_gradient(gt_workspace *work, const gt_batch *batch, const gt_objective *objective,
                         float *gradient);

/* Returns the L1 penalty, and adds its gradient. */
double gt_add_l1(const gt_policy *policy, double strength, float *gradient);

#endif
