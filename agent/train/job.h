/* What every learning command does before and after its algorithm: settle the options, claim the
 * run folder, build the first model, and report. */
#ifndef GT_TRAIN_JOB_H
#define GT_TRAIN_JOB_H

#include "base/monitor.h"
#include "train/run.h"

#include <glasstree/result.h>

typedef struct {
    const gt_env *env;      /* may be NULL */
    const char *subject;    /* what the run is about; by default the task, or the demonstrations */
    const gt_model *source; /* the model that it hardens, or NULL */
    gt_text policy_name;    /* of the soft policy, if that is not the start's */
    gt_options *options;
    gt_settings settings; /* with a real number of threads */
    const gt_kernel *kernel;
    gt_run run;
    gt_monitor monitor;
    double began;
    gt_model *start; /* the policy's shape, with parameters only under --init */
    gt_model
        *softened;   /* the rules that it came from, if any: it then awaits gt_soften_calibrate() */
    gt_model *model; /* the result so far */
    const int *input_order; /* in which the result is saved and handed out; may be NULL */
    json_t *values;         /* of result.json */
    bool keeps_start;       /* its parameters and normalisation are not to be drawn and measured */
} gt_job;

/* Settles the options, and loads the model of --init. If the folder holds this run finished, sets
 * `values` and `model` instead. `job` must be zeros but for its subject and its source. Close it
 * even after a failure. */
gt_status gt_job_open(gt_job *job, gt_command command, const gt_options *options, const gt_env *env,
                      gt_error *error);

/* Sets job->start. */
gt_status gt_job_build(gt_job *job, const gt_spaces *spaces, gt_error *error);

/* Starts the run's folder. It follows every check of the input. */
gt_status gt_job_begin(gt_job *job, gt_error *error);

/* Saves a model under that name in the run's folder. */
gt_status gt_job_save(gt_job *job, const char *name, const gt_model *model, gt_error *error);

/* Makes a copy of `model` the result so far, and saves it, as rules.py too if it is hard. */
gt_status gt_job_keep(gt_job *job, const gt_model *model, gt_error *error);

/* Adds the keys that describe job->model and the run to `values`, takes that over, and writes
 * result.json. */
gt_status gt_job_report(gt_job *job, json_t *values, double earlier_seconds, gt_error *error);

/* If `status` is GT_OK, hands out the model and the result, with `summary` for its middle lines.
 * Frees the rest. */
gt_status gt_job_close(gt_job *job, gt_status status, gt_text *summary, gt_model **model,
                       gt_result **result, gt_error *error);

#endif
