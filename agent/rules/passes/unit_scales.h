/* A pass that spends no number on a scale that does not matter. No action changes, beyond rounding.
 *
 * Both sides of a condition can be multiplied by one positive number, and so can a feature if its
 * readers make up for it. Sums that are compared, or that read a feature with no coefficient, share
 * such a factor. In each group of them, the first coefficient of the text becomes 1 or -1. */
#ifndef GT_RULES_PASSES_UNIT_SCALES_H
#define GT_RULES_PASSES_UNIT_SCALES_H

#include "rules/rules.h"

gt_status gt_rules_use_unit_scales(gt_rules *rules, gt_error *error);

#endif
