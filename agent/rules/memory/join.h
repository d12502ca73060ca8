/* Writing a memory into the rules that were learnt on its features. */
#ifndef GT_RULES_MEMORY_JOIN_H
#define GT_RULES_MEMORY_JOIN_H

#include "rules/memory/memory.h"

/* `wide` are bound to the task's actions, and take the observation and then the features. The
 * joined rules take a state and the observation, and keep only the part of the memory that is read.
 * If none is, their state is always 0. Any shares are carried over. */
gt_status gt_memory_join(const gt_memory *memory, const gt_rules *wide, gt_arena *arena,
                         gt_rules **rules, gt_error *error);

#endif
