#include "base/instruction_set.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

static const char *const NAMES[GT_INSTRUCTION_SETS] = {"baseline", "avx2", "avx512"};

int gt_instruction_set_count(void) {
#ifdef GT_X86_KERNELS
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        return 1 + (__builtin_cpu_supports("avx512dq") ? GT_AVX512 : GT_AVX2);
    }
#endif
    return 1 + GT_BASELINE;
}

gt_status gt_instruction_set_choose(gt_instruction_set *chosen, gt_error *error) {
    const int count = gt_instruction_set_count();
    const char *wanted = getenv("GLASSTREE_KERNEL");
    *chosen = (gt_instruction_set)(count - 1);
    if (!wanted || !*wanted) {
        return GT_OK;
    }
    char names[64] = "";
    for (int index = 0; index < count; index++) {
        if (strcmp(wanted, NAMES[index]) == 0) {
            *chosen = (gt_instruction_set)index;
            return GT_OK;
        }
        const size_t used = strlen(names);
        gt_format(names + used, sizeof names - used, "%s%s", used ? ", " : "", NAMES[index]);
    }
    return GT_REFUSE(
        error, "GLASSTREE_KERNEL is \"%s\", but this CPU runs %s; name one of those or unset it",
        wanted, names);
}
