#include "system/run_inputs.h"

#include <glasstree/glasstree.h>

/* This is a run's progress callback. It shows nothing, and only passes on a request to stop. */
static bool study_continues(const gt_progress *progress, void *monitor) {
    (void)progress;
    return gt_monitor_advance(monitor, 0, NULL) == GT_OK;
}

gt_status gt_run_inputs_open(gt_run_inputs *inputs, const gt_grid *grid, const gt_study_run *run,
                             gt_monitor *monitor, gt_error *error) {
    *inputs = (gt_run_inputs){0};
    GT_TRY(gt_grid_run_options(grid, run, &inputs->options, error));
    gt_options_on_progress(inputs->options, study_continues, monitor);
    if (grid->command != GT_FIT && grid->subject) {
        GT_TRY(gt_env_open(grid->subject, inputs->options, &inputs->env, error));
    }
    const char *teacher = gt_options_get(inputs->options, "teacher");
    if (teacher) {
        GT_TRY(gt_teacher_open(teacher, inputs->env, inputs->options, &inputs->teacher, error));
    }
    return GT_OK;
}

void gt_run_inputs_close(gt_run_inputs *inputs) {
    gt_teacher_close(inputs->teacher);
    gt_env_close(inputs->env);
    gt_options_free(inputs->options);
}
