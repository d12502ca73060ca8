#include "policy/unroller.h"

#include "base/floats.h"

#include <string.h>

gt_status gt_unroller_init(gt_unroller *sequence, const gt_policy *policy, const gt_kernel *kernel,
                           int width, int longest, gt_arena *arena, gt_error *error) {
    sequence->width = width;
    sequence->memories = GT_NEW(arena, gt_row, (size_t)longest * (size_t)policy->memory);
    return gt_workspace_init(&sequence->work, policy, kernel, policy->memory + width, arena, error);
}

static void run_step(gt_unroller *sequence, const gt_sequence_batch *block, int step) {
    gt_workspace *work = &sequence->work;
    const gt_policy *policy = work->policy;
    const gt_row *rows = &block->rows[(size_t)step * (size_t)sequence->width];
    work->input = policy->memory > 0 ? work->gathered : rows;
    if (policy->memory > 0) {
        work->kernel->keep(&rows[policy->inputs + GT_STEP_CONTINUES],
                           &sequence->memories[GT_MAX(0, step - 1) * policy->memory],
                           work->gathered, policy->memory);
        work->kernel->copy(rows, &work->gathered[policy->memory], sequence->width);
    }
    *work->mask = rows[policy->inputs + GT_STEP_PRESENT];
    policy->kind->forward(work);
}

void gt_unroller_step(gt_unroller *sequence, const gt_sequence_batch *block, int step) {
    const gt_workspace *work = &sequence->work;
    const gt_policy *policy = work->policy;
    run_step(sequence, block, step);
    work->kernel->copy(&work->output[policy->outputs], &sequence->memories[step * policy->memory],
                       policy->memory);
}

double gt_unroller_gradient(gt_unroller *sequence, const gt_sequence_batch *block,
                            const gt_objective *objective, float *gradient) {
    gt_workspace *work = &sequence->work;
    const gt_policy *policy = work->policy;
    const bool penalised = objective->split_penalty > 0 && policy->kind->count_traffic;
    const size_t memory_bytes = (size_t)policy->memory * sizeof(gt_row);
    const unsigned denormals = gt_denormals_flush();
    policy->kind->prepare(work);
    for (int step = 0; (policy->memory > 0 || penalised) && step < block->steps; step++) {
        gt_unroller_step(sequence, block, step);
        if (penalised) {
            policy->kind->count_traffic(work);
        }
    }
    double total = penalised ? policy->kind->split_penalty(work, objective->split_penalty) : 0;
    gt_row *d_memory = &work->d_output[policy->outputs];
    memset(d_memory, 0, memory_bytes);
    for (int step = block->steps - 1; step >= 0; step--) {
        run_step(sequence, block, step);
        memset(work->d_input, 0, memory_bytes);
        total += objective->loss(objective->context, work);
        policy->kind->backward(work);
        work->kernel->keep(&gt_step_extras(work)[GT_STEP_CONTINUES], work->d_input, d_memory,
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
