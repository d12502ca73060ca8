/* What the form of a sum shows about its sign, whatever the observation. The sum is one of the
 * definitions' builder. An answer of false means only that this is not evident. */
#ifndef GT_RULES_PASSES_SIGNS_H
#define GT_RULES_PASSES_SIGNS_H

#include "rules/definitions.h"

bool gt_is_never_negative(const gt_definitions *definitions, gt_sum sum);
bool gt_is_never_zero(const gt_definitions *definitions, gt_sum sum);

#endif
