/* A pass that rebuilds rules without memory in one normal form, so that equal formulas look alike.
 * No action changes, beyond rounding.
 *
 * - Sums are in the normal form of algebra.h.
 * - A condition has a number on its right, and its first term is positive.
 * - A numbered feature that is read once is written where it is read. So is any feature that is a
 *   constant, one term, or a copy of another.
 * - Continuous leaves assign the action, and one return clips it, where that saves numbers.
 * - Where a plain tree without the numbered features is shorter, it is that tree.
 * - The scales are those of unit_scales.h, and the rules are tidy. */
#ifndef GT_RULES_PASSES_NORMALIZE_H
#define GT_RULES_PASSES_NORMALIZE_H

#include "rules/rules.h"

/* The result lives in `arena`, and shares nothing with `rules`. */
gt_status gt_rules_normalize(const gt_rules *rules, gt_arena *arena, gt_rules **normal,
                             gt_error *error);

#endif
