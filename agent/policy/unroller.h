/* Running a policy through a batch of sequences, and backpropagation through time. */
#ifndef GT_POLICY_UNROLLER_H
#define GT_POLICY_UNROLLER_H

#include "data/sequences.h"
#include "policy/batch.h"

/* Only each step's memory is kept. The backward pass computes a step again, so the rest of the
 * scratch memory stays in the cache however long the sequences are. */
typedef struct {
    gt_workspace work;
    int width;        /* the number of rows in a step of a batch */
    gt_row *memories; /* [steps][memory]: what each step passed on */
} gt_unroller;

/* `max_steps` is the length of the longest batch that it will see. */
gt_status gt_unroller_init(gt_unroller *unroller, const gt_policy *policy, const gt_kernel *kernel,
                           int width, int max_steps, gt_arena *arena, gt_error *error);

/* Fills work.output for one step. The steps before it must have been taken, after `prepare`. */
void gt_unroller_step(gt_unroller *unroller, const gt_sequence_batch *batch, int step);

/* Returns the objective with its penalties, and writes its gradient. The objective's loss sets the
 * outputs' rows of work->d_output, and may add to the memory's rows of work->d_input. */
double gt_unroller_gradient(gt_unroller *unroller, const gt_sequence_batch *batch,
                            const gt_objective *objective, float *gradient);

/* The rows that follow the inputs of the current step, which GT_STEP_... index. */
static inline const gt_row *gt_step_extras(const gt_workspace *work) {
    return &work->input[work->policy->memory + work->policy->inputs];
}

/* What the losses of PPO and imitation read beside the outputs. For a policy with memory, those are
 * the targets of a step. For any other, they are the rest of a record. */
static inline const gt_row *gt_loss_rows(const gt_workspace *work) {
    return &gt_step_extras(work)[work->policy->memory > 0 ? GT_STEP_TARGETS : 0];
}

static inline gt_row gt_row_times(const gt_row *row, float factor) {
    gt_row product;
    for (int lane = 0; lane < GT_TILE; lane++) {
        product.at[lane] = factor * row->at[lane];
    }
    return product;
}

/* The context of a loss on sequences. Only a recurrent tree reads the last four. */
typedef struct {
    float share;     /* the weight of one step: 1 over the number of steps that have targets */
    bool continuous; /* whether the action is */
    int action_loss; /* a GT_LOSS_... value */
    float leaf_loss; /* the weight of GT_LOSS_LEAVES, where it is added to GT_LOSS_MIXTURE */
    float evolution, consistency; /* the weights of the two losses on the expected observation */
} gt_sequence_loss_terms;

/* The cross-entropy or squared error of any policy's output at one step. Its context is a
 * gt_sequence_loss_terms. */
double gt_action_loss(void *context, gt_workspace *work);

#endif
