/* Naming the numbered features of a task's rules.
 *
 * A feature that is returned as a continuous action gets that action's name. With discrete actions,
 * a feature is named for the action that becomes commoner as it rises. Any other feature, and one
 * whose name is taken, is named for the input that moves it most. */
#ifndef GT_HARDEN_NAMES_H
#define GT_HARDEN_NAMES_H

#include "data/samples.h"
#include "rules/rules.h"

/* The new names live in `arena`. */
gt_status gt_name_features(gt_rules *rules, const gt_spaces *spaces, const gt_samples *states,
                           gt_arena *arena, gt_error *error);

#endif
