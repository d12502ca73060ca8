/* What other commands use of `distill`. */
#ifndef GT_COMMANDS_DISTILL_H
#define GT_COMMANDS_DISTILL_H

#include "train/job.h"

/* Prepares to harden job->model, which is recurrent, as gt_job_set_recurrent_aside() does. The
 * memory is the one that best imitates the teacher, or else the table that was read into `demos`.
 * With neither, the teacher is that model. */
gt_status gt_prepare_recurrent_hardening(gt_job *job, const gt_teacher *teacher,
                                         const gt_demos *demos, gt_error *error);

#endif
