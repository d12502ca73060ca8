/* Growing a state machine by one step. The statistics of the last run propose splits. They assume
 * that the states stay as they were, so a fresh run of each grown machine decides among them. */
#ifndef GT_HARDEN_MACHINE_SPLITS_H
#define GT_HARDEN_MACHINE_SPLITS_H

#include "harden/machine/workspace.h"

/* Adds the best condition, or the two or three that let a leaf see the previous step, if that stays
 * within `max_conditions`. Returns the new objective, which may be lower than the old.
 * is_banned: [feature_count], the features that a new gate may not test. A ban on the state also
 * bars a new one. */
double gt_machine_grow(gt_machine_workspace *workspace, gt_machine *machine, int max_conditions,
                       const bool *is_banned);

#endif
