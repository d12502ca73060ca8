/* The first stage of hardening: a job's model, of any kind, becomes a cascade of soft trees. */
#ifndef GT_HARDEN_STARTING_CASCADE_H
#define GT_HARDEN_STARTING_CASCADE_H

#include "data/samples.h"
#include "train/job.h"

/* The caller frees `cascade`, also after a failure. It is blank, and `is_trained` false, for a
 * network or where `harden --policy` names a shape. The gates of rules get their steepness from
 * `samples`. */
gt_status gt_starting_cascade(const gt_job *job, const gt_samples *samples, gt_model **cascade,
                              bool *is_trained, gt_error *error);

#endif
