/* `glasstree synth` simulates a cohort of patients. */
#include "cli.h"
#include "output.h"
#include "progress.h"

static gt_status run(invocation *call, gt_error *error) {
    gt_result *result = NULL;
    watch_progress(call);
    const gt_status status = gt_synth(call->options, &result, error);
    print_result(call, result);
    return status;
}

const command synth_command = {
    .name = "synth",
    .operands = "",
    .has_json = true,
    .purpose = "Simulate patient visits under a known treatment policy",
    .example = "glasstree synth -o cohort.csv",
    .run = run,
};
