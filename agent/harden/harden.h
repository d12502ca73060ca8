/* Hardening, the last part of a learning command: from its soft model to rules. The top of harden.c
 * describes the stages. */
#ifndef GT_HARDEN_HARDEN_H
#define GT_HARDEN_HARDEN_H

#include "harden/report.h"
#include "train/dataset.h"
#include "train/job.h"

/* Replaces job->model by rules, and writes soft.json, rules.py and tradeoff.csv. It learns from
 * dataset->subset, which it uses up, and adds the steps that it plays to the dataset's. `values`
 * gets the keys that describe the hardening and the model before it. */
gt_status gt_harden_job(gt_job *job, gt_dataset *dataset, json_t **values, gt_error *error);

/* The same, but it first gathers the dataset, from `steps` of its teacher or from its table.
 * `values` also gets the agreement of the rules. */
gt_status gt_harden_from_teacher(gt_job *job, gt_dataset *dataset, int64_t steps, json_t **values,
                                 gt_error *error);

/* The same, with job->model as its own teacher. `steps_used` gets all the steps that it played. */
gt_status gt_harden_from_self(gt_job *job, int64_t steps, json_t **values, int64_t *steps_used,
                              gt_error *error);

#endif
