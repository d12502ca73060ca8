/* Rules that come out alike from any demonstrations of one teacher, for --stable. They are a
 * logistic model tree (logistic_tree.h), written in two parts. The first follows the tree, and sets
 * a feature for each pair of actions: the margin by which one outscores the other. The second finds
 * the best action from the signs of those margins. */
#ifndef GT_HARDEN_STABLE_H
#define GT_HARDEN_STABLE_H

#include "train/dataset.h"
#include "train/job.h"

/* Learns from dataset->subset, and makes the rules the job's model. */
gt_status gt_harden_stable(gt_job *job, const gt_dataset *dataset, gt_error *error);

#endif
