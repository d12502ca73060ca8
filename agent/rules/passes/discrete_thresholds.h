/* A pass that writes conditions on discrete observations as people do. No action changes. */
#ifndef GT_RULES_PASSES_DISCRETE_THRESHOLDS_H
#define GT_RULES_PASSES_DISCRETE_THRESHOLDS_H

#include "env/env.h"
#include "rules/rules.h"

/* Makes their thresholds integers, and uses == where one value is left. Rules on a lone discrete
 * observation are replaced by one chain of `elif`, in `arena`, unless that is longer. */
gt_status gt_rules_discretize_thresholds(gt_rules **rules, const gt_env *env, gt_arena *arena,
                                         gt_error *error);

#endif
