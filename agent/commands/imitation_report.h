/* The report that `distill` and `harden` share: a model beside the teacher that it imitates. */
#ifndef GT_COMMANDS_IMITATION_REPORT_H
#define GT_COMMANDS_IMITATION_REPORT_H

#include "train/dataset.h"
#include "train/job.h"

/* Scores job->model and the teacher on the same episodes. Passes those scores, the dataset's notes
 * and the keys of `values` to gt_job_report(). The caller keeps its reference to `values`. */
gt_status gt_imitation_report(gt_job *job, const gt_dataset *dataset, json_t *values,
                              gt_error *error);

/* The agreement, the confusion matrix and the returns of such a result, in words. */
void gt_imitation_describe(const json_t *values, gt_text *text);

#endif
