/* A pass that gives features and conditions natural sizes. No action changes, beyond rounding. */
#ifndef GT_RULES_PASSES_RESCALE_H
#define GT_RULES_PASSES_RESCALE_H

#include "rules/evaluate.h"

/* Scales each feature and condition so that its heaviest term has a coefficient of 1, moves
 * constants into thresholds, and replaces a feature that is just another variable. Whatever feeds
 * an equality test is left alone, since rounding would break it. It ends by tidying. */
void gt_rules_rescale(gt_rules *rules, const gt_profile *profile);

#endif
