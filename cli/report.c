/* `glasstree report` writes a web page about a run or a study. */
#include "cli.h"
#include "output.h"
#include "progress.h"

#include <unistd.h>

static gt_status run(invocation *call, gt_error *error) {
    char self[PATH_SIZE] = "";
    gt_result *result = NULL;
    watch_progress(call);
    const bool knows_self = readlink("/proc/self/exe", self, sizeof self - 1) > 0;
    const char *program = knows_self ? self : "glasstree";
    const gt_status status = gt_report(call->operands[0], program, call->options, &result, error);
    print_result(call, result);
    return status;
}

const command report_command = {
    .name = "report",
    .operands = "DIR",
    .min_operands = 1,
    .max_operands = 1,
    .has_json = true,
    .purpose = "Write an HTML report of a run or a study, with rules, charts and a replay",
    .example = "glasstree report runs/pole",
    .run = run,
};
