#include "system/run_inputs.h"

#include "base/choices.h"
#include "base/path.h"

#include <glasstree/glasstree.h>

/* This is a run's progress callback. It shows nothing, and only passes on a request to stop. */
static bool study_continues(const gt_progress *progress, void *monitor) {
    (void)progress;
    return gt_monitor_advance(monitor, 0, NULL) == GT_OK;
}

/* This is the gt_file_callback of a run in a study without a folder. */
static void keep_file(const char *name, size_t offset, const char *bytes, size_t count,
                      void *user) {
    const gt_run_inputs *inputs = user;
    if (gt_choice_index("result.json|model.json|soft.json", name) >= 0) {
        json_object_set_new(inputs->run->files, name, json_loadb(bytes, count, 0, NULL));
    }
    const gt_file_listener listener = inputs->grid->listener;
    listener.callback(gt_path_join(inputs->run->folder, name).text, offset, bytes, count,
                      listener.user);
}

gt_status gt_run_inputs_open(gt_run_inputs *inputs, const gt_grid *grid, const gt_study_run *run,
                             gt_monitor *monitor, gt_error *error) {
    *inputs = (gt_run_inputs){.grid = grid, .run = run};
    GT_TRY(gt_grid_run_options(grid, run, &inputs->options, error));
    gt_options_on_progress(inputs->options, study_continues, monitor);
    if (run->files) {
        gt_options_on_file(inputs->options, keep_file, inputs);
    }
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
