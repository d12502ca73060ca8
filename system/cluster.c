/* Handing a study's runs to Dask. glasstree.cluster fills their folders, and reports an empty line
 * for each, or else what went wrong. */
#include "bridge/python.h"
#include "system/study.h"

#include <string.h>

static gt_status write_jobs(const gt_grid *grid, gt_member *const *members, int count,
                            const char *path, gt_error *error) {
    json_t *runs = json_array();
    gt_status status = GT_OK;
    for (int index = 0; status == GT_OK && index < count; index++) {
        gt_options *options = NULL;
        status = gt_member_options(grid, members[index], &options, error);
        runs = status == GT_OK ? gt_json_append(runs, gt_options_given(options, true)) : runs;
        gt_options_free(options);
    }
    json_t *jobs = json_pack("{ss ss so so}", "version", GT_VERSION, "command",
                             gt_choice_word(GT_COMMANDS, (int)grid->command).text, "subject",
                             gt_json_text(grid->subject), "runs", runs);
    status = status == GT_OK ? gt_json_save(path, jobs, GT_DOUBLE_DIGITS, error) : status;
    json_decref(jobs);
    return status;
}

static gt_status watch(gt_child *child, int count, gt_monitor *monitor, gt_text *report,
                       gt_error *error) {
    size_t done = 0;
    for (bool open = true; open;) {
        open = gt_child_read(child, 50, report);
        const size_t before = done;
        done = report->length > 0 ? strspn(report->data, "\n") : 0;
        GT_TRY(gt_monitor_advance(monitor, (int64_t)(done - before), error));
    }
    if (report->length > done) {
        return GT_FAIL(error, "%.*s", (int)(report->length - done - 1), report->data + done);
    }
    return done == (size_t)count
               ? GT_OK
               : GT_FAIL(error, "the Dask client ended early; --resume does the rest");
}

gt_status gt_cluster_run(gt_grid *grid, gt_member *const *members, int count, gt_monitor *monitor,
                         gt_error *error) {
    const char *name =
        gt_arena_format(&grid->arena, "jobs-%d.json", (int)(members[0] - grid->members));
    GT_TRY(gt_arena_check(&grid->arena, error));
    const gt_path path = gt_path_join(grid->settings.output.path, name);
    gt_child child = {0};
    gt_text report = {0};
    gt_status status = write_jobs(grid, members, count, path.text, error);
    status =
        status == GT_OK
            ? gt_child_start(&child, "cluster",
                             (const char *const[]){grid->settings.study.scheduler, path.text, NULL},
                             error)
            : status;
    status = status == GT_OK ? watch(&child, count, monitor, &report, error) : status;
    gt_child_stop(&child);
    gt_text_free(&report);
    remove(path.text);
    return status;
}
