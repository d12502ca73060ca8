/* Having Python draw a report. */
#include <glasstree/explain.h>

#include "base/result.h"
#include "bridge/python.h"

gt_status gt_report(const char *folder, const char *program, const gt_options *options,
                    gt_result **result, gt_error *error) {
    gt_settings settings;

    gt_settings_read(&settings, GT_REPORT, options);

    if (!gt_path_is_file(gt_path_join(folder, "result.json").text)) {
        return GT_REFUSE(
            error, "%s holds no finished run or study; name its folder, or finish it with --resume",
            folder);
    }
    const char *const arguments[] = {folder,
                                     program,
                                     settings.env.id ? settings.env.id : "",
                                     settings.table.data ? settings.table.data : "",
                                     settings.env.wrappers ? settings.env.wrappers : "",
                                     NULL};
    GT_TRY(gt_python_run("report", arguments, &settings, error));
    gt_text text = {0};
    const gt_path page = gt_path_join(folder, "report.html");
    gt_text_add(&text, "Wrote %s, and its charts in %s\n", page.text,
                gt_path_join(folder, "charts").text);
    return gt_result_create(json_pack("{so}", "report", gt_json_text(page.text)), &text, result,
                            error);
}
