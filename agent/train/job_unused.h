/* The notes on the options that had no effect in a learning command. */
#ifndef GT_TRAIN_JOB_UNUSED_H
#define GT_TRAIN_JOB_UNUSED_H

#include "train/job.h"

/* Whether the user began the run with that option, which has underscores in its name. */
bool gt_job_was_given(const gt_job *job, const char *name);

/* Adds them, for the reasons in job->unused and those that follow from the job's settings. */
void gt_job_note_unused(const gt_job *job, gt_text *notes);

#endif
