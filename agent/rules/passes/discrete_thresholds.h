/* Conditions on discrete observations, as people write them. */
#ifndef GT_RULES_PASSES_DISCRETE_THRESHOLDS_H
#define GT_RULES_PASSES_DISCRETE_THRESHOLDS_H

#include "env/env.h"
#include "rules/rules.h"

/* Without changing any action: whole thresholds, and `==` for a single value. Rules on a lone
 * discrete observation become one chain. It comes last, since other edits know no `==`. */
gt_status gt_rules_discretize_thresholds(gt_rules **rules, const gt_env *env, gt_arena *arena,
                                         gt_error *error);

#endif
