/* Having Python draw a report. glasstree.report says nothing unless it fails. */
#include <glasstree/explain.h>

#include "base/monitor.h"
#include "base/result.h"
#include "bridge/python.h"

static gt_status draw(gt_child *child, const char *const *arguments, gt_monitor *monitor,
                      gt_text *report, gt_error *error) {
    GT_TRY(gt_child_start(child, "report", arguments, error));
    gt_monitor_begin(monitor, "drawing", "pages", 0, 0);
    while (gt_child_read(child, 50, report)) {
        GT_TRY(gt_monitor_advance(monitor, 0, error));
    }
    if (report->length > 0) {
        return GT_FAIL(error, "%.*s", (int)report->length - 1, report->data);
    }
    return gt_child_has_ended(child, 10000) && child->exit_status == 0
               ? GT_OK
               : gt_child_explain(child, error);
}

gt_status gt_report(const char *folder, const char *program, const gt_options *options,
                    gt_result **result, gt_error *error) {
    gt_settings settings;
    gt_monitor monitor;
    gt_settings_read(&settings, GT_REPORT, options);
    gt_monitor_init(&monitor, &settings);
    if (!gt_path_is_file(gt_path_join(folder, "result.json").text)) {
        return GT_REFUSE(
            error, "%s holds no finished run or study; name its folder, or finish it with --resume",
            folder);
    }
    const char *const arguments[] = {folder,
                                     program,
                                     settings.env ? settings.env : "",
                                     settings.data ? settings.data : "",
                                     settings.wrapper ? settings.wrapper : "",
                                     NULL};
    gt_child child = {0};
    gt_text text = {0};
    const gt_status status = draw(&child, arguments, &monitor, &text, error);
    gt_child_stop(&child);
    gt_text_free(&text);
    GT_TRY(status);
    const gt_path page = gt_path_join(folder, "report.html");
    gt_text_add(&text, "Wrote %s, and its charts in %s\n", page.text,
                gt_path_join(folder, "charts").text);
    return gt_result_create(json_pack("{so}", "report", gt_json_text(page.text)), &text, result,
                            error);
}
