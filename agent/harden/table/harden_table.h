/* Hardening for a policy that is a table. Gradients and CMA-ES cannot move its entries, and need
 * not, since the shortest rules can be computed. */
#ifndef GT_HARDEN_TABLE_HARDEN_TABLE_H
#define GT_HARDEN_TABLE_HARDEN_TABLE_H

#include "harden/evaluator.h"
#include "train/job.h"

/* Says whether job->model was learnt as a table, or is as large as one on a task that has one. */
gt_status gt_job_holds_table(const gt_job *job, const gt_samples *samples, bool *holds_table,
                             gt_error *error);

/* Makes the rules, evaluates them, and records them with their smaller versions. `samples` are the
 * teacher's, and are used unless the job has a plan that holds in real play. */
gt_status gt_harden_table(const gt_job *job, const gt_samples *samples, gt_evaluator *evaluator,
                          gt_arena *arena, gt_rules **rules, gt_evaluation *evaluation,
                          gt_error *error);

#endif
