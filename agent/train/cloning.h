/* Several students of one teacher side by side, with DAgger, and the choice among them. */
#ifndef GT_TRAIN_CLONING_H
#define GT_TRAIN_CLONING_H

#include "train/dataset.h"
#include "train/job.h"

/* Sets job->model to the best student so far, even after a failure, and writes progress.csv. Uses
 * up the training part of `material`. */
gt_status gt_clone_behaviour(gt_job *job, gt_dataset *material, gt_random random, gt_error *error);

#endif
