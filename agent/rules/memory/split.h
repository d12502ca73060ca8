/* Taking the memory out of rules, so that learners can go on from them. */
#ifndef GT_RULES_MEMORY_SPLIT_H
#define GT_RULES_MEMORY_SPLIT_H

#include "rules/memory/memory.h"

/* `rules` have a `start`, and a task's actions. `wide` choose the same actions from the observation
 * and the memory's features. There is a feature for each number of the state: an input's change if
 * the number is that input's last value, and else the number itself.
 *
 * A number that depends on the action alone follows whichever action is taken. Any other is updated
 * as in these rules, whatever is learnt later. */
gt_status gt_memory_split(const gt_rules *rules, gt_arena *arena, gt_memory **memory,
                          gt_rules **wide, gt_error *error);

#endif
