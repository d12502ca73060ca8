#include "system/cluster.h"

#include "bridge/python.h"

#include <glasstree/system.h>

#include <string.h>

enum { POLL_MILLISECONDS = 50 };

/* Adds the options of one run to `list`. */
static gt_status append_job(const gt_grid *grid, const gt_study_run *run, json_t **list,
                            gt_error *error) {
    gt_options *options = NULL;
    const gt_status status = gt_grid_run_options(grid, run, &options, error);
    if (status == GT_OK) {
        *list = gt_json_append(*list, gt_options_given(options, true));
    }
    gt_options_free(options);
    return status;
}

/* Writes the file that tells the Python side what to run. */
static gt_status write_jobs(const gt_grid *grid, const int *runs, int count, const char *path,
                            gt_error *error) {
    json_t *list = json_array();
    for (int index = 0; index < count; index++) {
        const gt_status status = append_job(grid, &grid->runs[runs[index]], &list, error);
        if (status != GT_OK) {
            json_decref(list);
            return status;
        }
    }
    const gt_word command = gt_choice_word(GT_COMMANDS, (int)grid->command);
    json_t *jobs = json_pack("{ss ss so so}", "version", GT_VERSION, "command", command.text,
                             "subject", gt_json_text(grid->subject), "runs", list);
    const gt_status status = gt_json_save(path, jobs, GT_DOUBLE_DIGITS, error);
    json_decref(jobs);
    return status;
}

/* The child reports an empty line for each run that ends. Any other line is an error message. */
static gt_status wait_for_runs(gt_child *child, int count, gt_monitor *monitor, gt_text *report,
                               gt_error *error) {
    size_t ended = 0;
    bool is_open = true;
    while (is_open) {
        is_open = gt_child_read(child, POLL_MILLISECONDS, report);
        const size_t ended_before = ended;
        if (report->length > 0) {
            ended = strspn(report->data, "\n");
        }
        GT_TRY(gt_monitor_advance(monitor, (int64_t)(ended - ended_before), error));
    }
    if (report->length > ended) {
        const size_t length_without_newline = report->length - ended - 1;
        return GT_FAIL(error, "%.*s", (int)length_without_newline, report->data + ended);
    }
    if (ended != (size_t)count) {
        return GT_FAIL(error, "the Dask client ended early; --resume does the rest");
    }
    return GT_OK;
}

static gt_status run_client(const char *scheduler, const char *jobs_path, int count,
                            gt_monitor *monitor, gt_error *error) {
    const char *const arguments[] = {scheduler, jobs_path, NULL};
    gt_child child = {0};
    gt_text report = {0};
    gt_status status = gt_child_start(&child, "cluster", arguments, error);
    if (status == GT_OK) {
        status = wait_for_runs(&child, count, monitor, &report, error);
    }
    gt_child_stop(&child);
    gt_text_free(&report);
    return status;
}

gt_status gt_cluster_run(const gt_grid *grid, const int *runs, int count, gt_monitor *monitor,
                         gt_error *error) {
    /* Shards share the folder but no run, so the first run's index makes the name unique. */
    gt_word name;
    gt_format(name.text, sizeof name.text, "jobs-%d.json", runs[0]);
    const gt_path path = gt_path_join(grid->output->path, name.text);
    gt_status status = write_jobs(grid, runs, count, path.text, error);
    if (status == GT_OK) {
        status = run_client(grid->settings->scheduler, path.text, count, monitor, error);
    }
    remove(path.text);
    return status;
}
