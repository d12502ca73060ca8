/* The last pass on a formula in normal form (normalize.h), which lays it out for a reader. No
 * number changes, and no action beyond rounding.
 *
 * - A sum that is compared with a feature or with max() stands opposite it: `main > max(a, b)`.
 * - A long sum in a condition or an operation, and a clipped action, become numbered features.
 * - x * x becomes x ** 2. */
#ifndef GT_RULES_PASSES_LAYOUT_H
#define GT_RULES_PASSES_LAYOUT_H

#include "rules/rules.h"

/* Replaces the rules with ones in `arena`. */
gt_status gt_rules_lay_out(gt_rules **rules, gt_arena *arena, gt_error *error);

#endif
