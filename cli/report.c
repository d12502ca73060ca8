#include "cli.h"

#include <unistd.h>

static gt_status run(invocation *call, gt_error *error) {
    char self[4096] = "";
    gt_result *result = NULL;
    watch_progress(call);
    const char *program =
        readlink("/proc/self/exe", self, sizeof self - 1) > 0 ? self : "glasstree";
    const gt_status status = gt_report(call->operands[0], program, call->options, &result, error);
    print_result(call, result);
    return status;
}

const command report_command = {
    .name = "report",
    .operands = "DIR",
    .least = 1,
    .most = 1,
    .has_json = true,
    .purpose = "Write a page with the rules, charts and a replay of a run or a study",
    .example = "glasstree report runs/pole",
    .run = run,
};
