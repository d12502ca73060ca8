/* Running a policy through a block of patients, and back through time. */
#ifndef GT_POLICY_UNROLLER_H
#define GT_POLICY_UNROLLER_H

#include "data/sequences.h"
#include "policy/batch.h"

/* Only each step's memory is kept. The way back computes a step again, so the rest of the scratch
 * memory stays in the cache however long the block is. */
typedef struct {
    gt_workspace work;
    int width;        /* of a block's step */
    gt_row *memories; /* [steps][memory]: what each step passed on */
} gt_unroller;

gt_status gt_unroller_init(gt_unroller *sequence, const gt_policy *policy, const gt_kernel *kernel,
                           int width, int longest, gt_arena *arena, gt_error *error);

/* Fills work.output. The steps before must have been taken, after `prepare`. */
void gt_unroller_step(gt_unroller *sequence, const gt_sequence_batch *block, int step);

/* Returns the objective with its penalties, and writes its gradient. Its loss sets the outputs'
 * rows of work->d_output, and may add to the memory's rows of work->d_input. */
double gt_unroller_gradient(gt_unroller *sequence, const gt_sequence_batch *block,
                            const gt_objective *objective, float *gradient);

/* The rows GT_STEP_PRESENT and on, of the step under way. */
static inline const gt_row *gt_step_extras(const gt_workspace *work) {
    return &work->input[work->policy->memory + work->policy->inputs];
}

static inline gt_row gt_row_times(const gt_row *row, float factor) {
    gt_row product;
    for (int lane = 0; lane < GT_TILE; lane++) {
        product.at[lane] = factor * row->at[lane];
    }
    return product;
}

typedef struct {
    float share; /* of one visit in the loss */
    bool continuous;
    int action_loss;
    float evolution, consistency;
} gt_sequence_loss_terms;

/* The cross-entropy or squared error of any policy's output. Its context is a
 * gt_sequence_loss_terms. */
double gt_action_loss(void *context, gt_workspace *work);

#endif
