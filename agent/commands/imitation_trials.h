/* Choosing a memory by how well a soft tree imitates with it. */
#ifndef GT_COMMANDS_IMITATION_TRIALS_H
#define GT_COMMANDS_IMITATION_TRIALS_H

#include "train/job.h"

/* As gt_choose_memory(). It imitates the narrow teacher, or else the table in `demos`. */
gt_status gt_choose_memory_by_imitation(gt_job *job, const gt_teacher *teacher,
                                        const gt_demos *demos, const gt_memory **memory,
                                        gt_error *error);

/* Prepares to harden job->model, which is recurrent, as gt_job_set_recurrent_aside() does. The
 * memory is the one that best imitates the teacher, or else the table that was read into `demos`.
 * With neither, the teacher is that model. */
gt_status gt_prepare_recurrent_hardening(gt_job *job, const gt_teacher *teacher,
                                         const gt_demos *demos, gt_error *error);

#endif
