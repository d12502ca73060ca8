/* What a run reports about its hardening: keys of result.json, a line of the summary, and the last
 * rows of tradeoff.csv. */
#ifndef GT_HARDEN_REPORT_H
#define GT_HARDEN_REPORT_H

#include "harden/evaluator.h"
#include "harden/recover/recover.h"
#include "train/dataset.h"
#include "train/job.h"

/* Scores job->model before it is hardened, and adds the steps that this plays to the dataset's.
 * `values` gets those scores and the choice of level, method and goal. */
gt_status gt_harden_report_before(gt_job *job, gt_dataset *dataset, json_t **values,
                                  gt_error *error);

/* Records in tradeoff.csv what ever smaller versions of the rules would score. */
gt_status gt_harden_report_smaller(gt_evaluator *evaluator, const gt_rules *rules, gt_error *error);

/* Writes tradeoff.csv. Its last row is `result`, with the size of job->model as that is printed. */
gt_status gt_harden_report_tradeoff(gt_job *job, gt_evaluator *evaluator, gt_evaluation result,
                                    gt_error *error);

/* Adds a line that compares the model before and after, if the result is that of a hardening. */
void gt_harden_describe(const json_t *values, gt_text *text);

/* The keys that say whether the rules are the teacher's own program. `kept` is NULL if they are
 * not. */
json_t *gt_harden_report_recovery(const gt_recovery *kept);

#endif
