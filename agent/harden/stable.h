/* Rules that come out alike from any demonstrations. Nothing in them is drawn at random: a few
 * axis-aligned conditions divide the states, and in each part a convex fit scores the actions. */
#ifndef GT_HARDEN_STABLE_H
#define GT_HARDEN_STABLE_H

#include "train/dataset.h"

/* Makes the rules the job's model. */
gt_status gt_harden_stable(gt_job *job, const gt_dataset *material, gt_error *error);

#endif
