/* gt_report(): has the Python package draw the report of a finished run or study. */
#include <glasstree/explain.h>

#include "base/result.h"
#include "bridge/python.h"
#include "config/settings.h"
#include "config/unused.h"

#include <string.h>

/* The module takes its arguments by position, so one that is not set is passed as empty. */
static const char *or_empty(const char *text) {
    return text ? text : "";
}

/* A run of `fit` names its table, and a study of such runs its command. */
static bool is_about_visits(const char *folder) {
    json_t *values = NULL;
    gt_json_load(gt_path_join(folder, "result.json").text, &values, NULL);
    const bool has_visits = json_object_get(values, "patients") ||
                            strcmp(gt_json_get_text(values, "command"), "fit") == 0;
    json_decref(values);
    return has_visits;
}

gt_status gt_report(const char *folder, const char *program, const gt_options *options,
                    gt_result **result, gt_error *error) {
    gt_settings settings;
    gt_settings_read(&settings, GT_REPORT, options);
    if (!gt_path_is_file(gt_path_join(folder, "result.json").text)) {
        return GT_REFUSE(
            error, "%s holds no finished run or study; name its folder, or finish it with --resume",
            folder);
    }
    const char *const arguments[] = {
        folder,
        program,
        or_empty(settings.env.id),
        or_empty(settings.table.data),
        or_empty(settings.env.wrappers),
        NULL,
    };
    GT_TRY(gt_python_run("report", arguments, settings.listener, error));

    const gt_path page = gt_path_join(folder, "report.html");
    const gt_path charts = gt_path_join(folder, "charts");
    gt_text summary = {0};
    gt_text_add(&summary, "Wrote %s, and its charts in %s\n", page.text, charts.text);
    json_t *values = json_pack("{so}", "report", gt_json_text(page.text));
    GT_TRY(gt_result_create(values, &summary, result, error));
    const gt_unused_reasons unused = {.no_task = is_about_visits(folder)};
    return gt_result_note_unused(result, options, GT_REPORT, &unused, error);
}
