/* Several students of one teacher side by side, with DAgger, and the choice among them. */
#ifndef GT_TRAIN_CLONING_H
#define GT_TRAIN_CLONING_H

#include "train/learning.h"
#include "train/material.h"

/* Sets job->model to the best student so far, even after a failure, and writes progress.csv. Uses
 * up the training part of `material`. */
gt_status gt_clone_behaviour(gt_learning *job, gt_material *material, gt_random random,
                             gt_error *error);

#endif
