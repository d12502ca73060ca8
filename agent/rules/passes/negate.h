/* A pass that turns a feature into its negative. No action changes. */
#ifndef GT_RULES_PASSES_NEGATE_H
#define GT_RULES_PASSES_NEGATE_H

#include "rules/rules.h"

/* It does so only if that leaves no minus sign where the feature is read: each reader must be its
 * abs(), or a comparison of it with a number. Returns whether it did. */
bool gt_rules_negate_feature(gt_rules *rules, int feature);

#endif
