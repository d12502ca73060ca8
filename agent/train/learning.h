/* What every learning command does before and after its algorithm: settle the options, claim the
 * run folder, build the first model, and report. */
#ifndef GT_TRAIN_LEARNING_H
#define GT_TRAIN_LEARNING_H

#include "base/monitor.h"
#include "train/run.h"

#include <glasstree/result.h>

typedef struct {
    gt_options *options;
    gt_settings settings; /* with a real number of threads */
    const gt_kernel *kernel;
    gt_run run;
    gt_monitor monitor;
    double began;
    gt_model *start; /* the policy's shape, with parameters only under --init */
    gt_model *model; /* the result */
    json_t *values;  /* of result.json; set by gt_learning_open() if the run is finished */
} gt_learning;

/* `job` must be zeros. Close it even after a failure. `task` may be NULL. `subject` names the task
 * or the data. */
gt_status gt_learning_open(gt_learning *job, gt_command command, const gt_options *options,
                           const char *task, const char *subject, const gt_spaces *spaces,
                           gt_error *error);

/* Adds the keys that describe job->model and the run to `values`, takes that over, and writes
 * result.json. */
gt_status gt_learning_report(gt_learning *job, json_t *values, double earlier_seconds,
                             gt_error *error);

/* If `status` is GT_OK, hands out the model and the result, with `summary` for its middle lines.
 * Frees the rest. */
gt_status gt_learning_close(gt_learning *job, gt_status status, gt_text *summary, gt_model **model,
                            gt_result **result, gt_error *error);

#endif
