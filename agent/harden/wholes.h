/* Conditions on discrete observations, as people write them. */
#ifndef GT_HARDEN_WHOLES_H
#define GT_HARDEN_WHOLES_H

#include "base/env.h"
#include "policy/rules.h"

/* Without changing any action: whole thresholds, and `==` for a single value. Rules on a lone
 * discrete observation become one chain. It comes last, since other edits know no `==`. */
gt_status gt_rules_make_whole(gt_rules **rules, const gt_env *env, gt_arena *arena,
                              gt_error *error);

#endif
