#include "policy/unroller.h"

#include "base/floats.h"
#include "policy/action_mask.h"

#include <string.h>

gt_status gt_unroller_init(gt_unroller *unroller, const gt_policy *policy, const gt_kernel *kernel,
                           int width, int max_steps, gt_arena *arena, gt_error *error) {
    unroller->width = width;
    unroller->memories = GT_NEW(arena, gt_row, (size_t)max_steps * (size_t)policy->memory);
    return gt_workspace_init(&unroller->work, policy, kernel, policy->memory + width, arena, error);
}

/* Runs the forward pass of one step, on the memory that the step before it stored. */
static void run_step(gt_unroller *unroller, const gt_sequence_batch *batch, int step) {
    gt_workspace *work = &unroller->work;
    const gt_policy *policy = work->policy;
    const gt_row *rows = &batch->rows[(size_t)step * (size_t)unroller->width];
    const gt_row *extras = &rows[policy->inputs];
    if (policy->memory > 0) {
        /* A lane in which an episode starts gets zeros. */
        const gt_row *memory = &unroller->memories[GT_MAX(0, step - 1) * policy->memory];
        if (step == 0 && batch->first_memory) {
            memory = batch->first_memory;
        }
        work->kernel->keep(&extras[GT_STEP_CONTINUES], memory, work->gathered, policy->memory);
        work->kernel->copy(rows, &work->gathered[policy->memory], unroller->width);
        work->input = work->gathered;
    } else {
        work->input = rows;
    }
    *work->mask = extras[GT_STEP_PRESENT];
    policy->kind->forward(work);
}

void gt_unroller_step(gt_unroller *unroller, const gt_sequence_batch *batch, int step) {
    const gt_workspace *work = &unroller->work;
    const gt_policy *policy = work->policy;
    run_step(unroller, batch, step);
    work->kernel->copy(&work->output[policy->outputs], &unroller->memories[step * policy->memory],
                       policy->memory);
}

/* Stores every step's memory, and returns the split penalty. */
static double forward_through_time(gt_unroller *unroller, const gt_sequence_batch *batch,
                                   double split_penalty) {
    gt_workspace *work = &unroller->work;
    const gt_policy_class *kind = work->policy->kind;
    if (split_penalty > 0 && kind->count_traffic) {
        for (int step = 0; step < batch->steps; step++) {
            gt_unroller_step(unroller, batch, step);
            kind->count_traffic(work);
        }
        return kind->split_penalty(work, split_penalty);
    }
    if (work->policy->memory > 0) {
        for (int step = 0; step < batch->steps; step++) {
            gt_unroller_step(unroller, batch, step);
        }
    }
    return 0;
}

static double step_loss(gt_workspace *work, const gt_sequence_batch *batch,
                        const gt_objective *objective) {
    if (batch->action_mask_offset == 0) {
        return objective->loss(objective->context, work);
    }
    const gt_row *allowed = &gt_step_extras(work)[batch->action_mask_offset];
    gt_action_mask_forward(work, allowed);
    const double loss = objective->loss(objective->context, work);
    gt_action_mask_backward(work, allowed);
    return loss;
}

double gt_unroller_gradient(gt_unroller *unroller, const gt_sequence_batch *batch,
                            const gt_objective *objective, float *gradient) {
    gt_workspace *work = &unroller->work;
    const gt_policy *policy = work->policy;
    const size_t memory_bytes = (size_t)policy->memory * sizeof(gt_row);
    const unsigned denormals = gt_denormals_flush();
    policy->kind->prepare(work);
    double total = forward_through_time(unroller, batch, objective->split_penalty);

    gt_row *d_next_memory = &work->d_output[policy->outputs];
    memset(d_next_memory, 0, memory_bytes);
    for (int step = batch->steps - 1; step >= 0; step--) {
        run_step(unroller, batch, step);
        memset(work->d_input, 0, memory_bytes);
        total += step_loss(work, batch, objective);
        policy->kind->backward(work);
        /* The memory's derivative goes to the step before, unless an episode started here. */
        work->kernel->keep(&gt_step_extras(work)[GT_STEP_CONTINUES], work->d_input, d_next_memory,
                           policy->memory);
    }
    policy->kind->collect(work, gradient);
    gt_denormals_restore(denormals);
    return total + gt_add_l1(policy, objective->l1, gradient);
}

double gt_action_loss(void *context, gt_workspace *work) {
    const gt_sequence_loss_terms *terms = context;
    const gt_row *extras = gt_step_extras(work);
    if (!terms->continuous) {
        return work->kernel->cross_entropy(work->output, &extras[GT_STEP_TARGETS],
                                           work->policy->outputs, terms->share, 0, work->d_output);
    }
    const gt_row weight = gt_row_times(&extras[GT_STEP_SCORED], terms->share);
    return work->kernel->squared_error(work->output, &extras[GT_STEP_TARGETS], &weight,
                                       work->policy->outputs, work->d_output);
}
