/* The last stage of hardening: the winning rules take the form in which they are printed. */
#ifndef GT_HARDEN_PRESENT_H
#define GT_HARDEN_PRESENT_H

#include "harden/evaluator.h"

/* Their actions change only on a threshold, and those of a recovered program not at all. `env` may
 * be NULL. Fills `visited` with the states that the rules reach. */
gt_status gt_present_rules(gt_evaluator *evaluator, const gt_env *env, bool is_recovered,
                           gt_rules **rules, gt_samples *visited, gt_arena *arena, gt_error *error);

#endif
