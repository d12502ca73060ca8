/* The SIMD instruction sets. Each file named *kernel.c, and each native task, is compiled once for
 * each of them, with GT_KERNEL set to its name. One is chosen at run time. */
#ifndef GT_BASE_INSTRUCTION_SET_H
#define GT_BASE_INSTRUCTION_SET_H

#include "base/error.h"

/* A CPU that has one of these has those before it. */
typedef enum { GT_BASELINE, GT_AVX2, GT_AVX512, GT_INSTRUCTION_SETS } gt_instruction_set;

/* How many of them this CPU and this build have. */
int gt_instruction_set_count(void);

/* Chooses the one that the variable GLASSTREE_KERNEL names, or else the widest. */
gt_status gt_instruction_set_choose(gt_instruction_set *chosen, gt_error *error);

/* In a file that is compiled for each of them, this names a symbol, as in gt_cartpole_avx2. The
 * middle macro expands GT_KERNEL before the last one pastes it. */
#define GT_THIS_BUILD(name) GT_EXPAND_AND_JOIN(name, GT_KERNEL)
#define GT_EXPAND_AND_JOIN(name, suffix) GT_JOIN(name, suffix)
#define GT_JOIN(name, suffix) name##_##suffix

/* Elsewhere, these declare all builds of that symbol, and list their addresses in order. */
#define GT_DECLARE_BUILDS(type, name) extern const type name##_baseline, name##_avx2, name##_avx512
#ifdef GT_X86_KERNELS
#define GT_ALL_BUILDS(name)                                                                        \
    { &name##_baseline, &name##_avx2, &name##_avx512 }
#else
#define GT_ALL_BUILDS(name)                                                                        \
    { &name##_baseline }
#endif

#endif
