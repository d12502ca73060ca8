/* Chooses at run time among the builds of kernel.c, of which there is one per instruction set. */
#include "base/instruction_set.h"
#include "tree/kernel.h"

GT_DECLARE_BUILDS(gt_kernel, gt_kernel);
static const gt_kernel *const KERNELS[GT_INSTRUCTION_SETS] = GT_ALL_BUILDS(gt_kernel);

const gt_kernel *gt_kernel_at(int index) {
    return index < gt_instruction_set_count() ? KERNELS[index] : NULL;
}

gt_status gt_kernel_choose(const gt_kernel **kernel, gt_error *error) {
    gt_instruction_set chosen = GT_BASELINE;
    GT_TRY(gt_instruction_set_choose(&chosen, error));
    *kernel = KERNELS[chosen];
    return GT_OK;
}
