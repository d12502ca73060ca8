/* Behaviour cloning and DAgger (Ross et al. 2011). Several restarts learn side by side. Round 0
 * trains them on the demonstrations. Each later round adds the states that the best of them visits,
 * labelled by the teacher, and trains them further. */
#ifndef GT_TRAIN_IMITATION_CLONING_H
#define GT_TRAIN_IMITATION_CLONING_H

#include "train/dataset.h"
#include "train/job.h"

typedef struct {
    const gt_imitation_settings *settings;
    const gt_policy_settings *policy;   /* for its penalties and its normalisation */
    const gt_dataset_settings *dataset; /* for the split of DAgger's episodes */
    int threads;
} gt_cloning_plan;

/* Trains the job's initial model, and writes progress.csv. Sets job->model to the best restart so
 * far, even after a failure. Uses up the training part of `dataset`. */
gt_status gt_clone_behaviour(const gt_cloning_plan *plan, gt_job *job, gt_dataset *dataset,
                             gt_random random, gt_error *error);

#endif
