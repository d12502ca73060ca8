#include "train/adam.h"

#include "base/instruction_set.h"

GT_DECLARE_BUILDS(gt_adam_kernel, gt_adam_kernel);
static const gt_adam_kernel *const KERNELS[GT_INSTRUCTION_SETS] = GT_ALL_BUILDS(gt_adam_kernel);

gt_status gt_adam_init(gt_adam *adam, gt_policy *policy, gt_arena *arena, gt_error *error) {
    gt_instruction_set instruction_set = GT_BASELINE;
    GT_TRY(gt_instruction_set_choose(&instruction_set, error));
    *adam = (gt_adam){
        .kernel = KERNELS[instruction_set],
        .policy = policy,
        .gradient = GT_NEW(arena, float, policy->parameter_count),
        .mean = GT_NEW(arena, float, policy->parameter_count),
        .square = GT_NEW(arena, float, policy->parameter_count),
    };
    return gt_arena_check(arena, error);
}

double gt_adam_step(gt_adam *adam, double learning_rate, double max_norm) {
    return adam->kernel->step(adam, learning_rate, max_norm);
}
