/* The last part of a learning command: from its soft model to rules, and the report of both. */
#ifndef GT_HARDEN_HARDEN_H
#define GT_HARDEN_HARDEN_H

#include "train/dataset.h"
#include "train/job.h"

/* Makes rules of job->model, which they replace, and writes soft.json, rules.py and tradeoff.csv.
 * Learns from material->subset, which it uses up, and adds its steps to the material's. `values`
 * gets the keys that describe the model before and the hardening. */
gt_status gt_harden_job(gt_job *job, gt_dataset *material, json_t **values, gt_error *error);

/* As that, but it first gathers the material, on `steps` of a teacher. `values` also gets the
 * agreement. */
gt_status gt_harden_from_teacher(gt_job *job, gt_dataset *material, int64_t steps, json_t **values,
                                 gt_error *error);

/* As that, with job->model as its own teacher. `used` gets the steps. */
gt_status gt_harden_from_self(gt_job *job, int64_t steps, json_t **values, int64_t *used,
                              gt_error *error);

/* The rules and the comparison, if the result has them. */
void gt_harden_describe(const json_t *values, gt_text *text);

#endif
