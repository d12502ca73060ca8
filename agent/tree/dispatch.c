/* Chooses at run time among the builds of kernel.c, of which there is one per instruction set. */
#include "tree/kernel.h"

#include <stdlib.h>
#include <string.h>

extern const gt_kernel gt_kernel_baseline, gt_kernel_avx2, gt_kernel_avx512;

const gt_kernel *gt_kernel_at(int index) {
#ifdef GT_X86_KERNELS
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (index == 1 && avx2) {
        return &gt_kernel_avx2;
    }
    if (index == 2 && avx2 && __builtin_cpu_supports("avx512dq")) {
        return &gt_kernel_avx512;
    }
#endif
    return index == 0 ? &gt_kernel_baseline : NULL;
}

gt_status gt_kernel_choose(const gt_kernel **kernel, gt_error *error) {
    const char *wanted = getenv("GLASSTREE_KERNEL");
    char names[64] = "";
    *kernel = NULL;
    for (int index = 0; gt_kernel_at(index); index++) {
        const gt_kernel *candidate = gt_kernel_at(index);
        if (!wanted || !*wanted || strcmp(wanted, candidate->name) == 0) {
            *kernel = candidate;
        }
        size_t used = strlen(names);
        gt_format(names + used, sizeof names - used, "%s%s", used ? ", " : "", candidate->name);
    }
    if (!*kernel) {
        return GT_REFUSE(error,
                         "GLASSTREE_KERNEL is \"%s\", but this CPU runs %s; name one of "
                         "those or unset it",
                         wanted, names);
    }
    return GT_OK;
}
