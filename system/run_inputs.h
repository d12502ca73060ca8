/* Opens what one run of a study works on: its options, its task and its teacher. */
#ifndef GT_SYSTEM_RUN_INPUTS_H
#define GT_SYSTEM_RUN_INPUTS_H

#include "base/monitor.h"
#include "study/grid.h"

#include <glasstree/teacher.h>

typedef struct {
    const gt_grid *grid;
    const gt_study_run *run;
    gt_options *options;
    gt_env *env;         /* It is NULL if the run learns from a table alone. */
    gt_teacher *teacher; /* It may be NULL. */
} gt_run_inputs;

/* The run will stop when the study's `monitor` does. Close the inputs even after a failure. */
gt_status gt_run_inputs_open(gt_run_inputs *inputs, const gt_grid *grid, const gt_study_run *run,
                             gt_monitor *monitor, gt_error *error);
void gt_run_inputs_close(gt_run_inputs *inputs);

#endif
