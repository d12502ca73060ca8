/* A pass on each numbered feature that several branches assign and one statement reads, as its only
 * name. The reader's coefficient moves into the branches, and so does its threshold if that saves a
 * number. If it is then compared with 0, each branch is scaled by itself. No action changes, beyond
 * rounding. */
#ifndef GT_RULES_PASSES_ABSORB_H
#define GT_RULES_PASSES_ABSORB_H

#include "rules/rules.h"

/* The sums must be in the normal form of algebra.h. */
void gt_rules_absorb_readers(gt_rules *rules);

#endif
