/* The steps by which a job imitates a teacher or a table, in their order. `distill` takes them, and
 * so does each trial of a memory. */
#ifndef GT_COMMANDS_IMITATION_STEPS_H
#define GT_COMMANDS_IMITATION_STEPS_H

#include "train/dataset.h"
#include "train/job.h"

/* Reads the table of --demos, if there is one. It must fit `expected`, or with NULL it defines the
 * spaces. */
gt_status gt_imitation_read_demos(gt_job *job, const gt_spaces *expected, gt_dataset *dataset,
                                  gt_error *error);

/* Those of the table, or else of the task. */
const gt_spaces *gt_imitation_spaces(const gt_job *job, const gt_dataset *dataset);

/* Builds the initial model, and makes the dataset wide. */
gt_status gt_imitation_build(gt_job *job, gt_dataset *dataset, gt_error *error);

gt_status gt_imitation_gather(gt_job *job, gt_dataset *dataset, gt_error *error);

/* Gathers the dataset, and learns job->model from it. */
gt_status gt_imitate(gt_job *job, gt_dataset *dataset, gt_error *error);

#endif
