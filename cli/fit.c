#include "cli.h"

static gt_status run(invocation *call, gt_error *error) {
    gt_result *result = NULL;
    watch_progress(call);
    gt_status status = choose_run_folder(call, call->operands[0], error);
    status =
        status == GT_OK ? gt_fit(call->operands[0], call->options, NULL, &result, error) : status;
    release_run_folder();
    print_result(call, result);
    return status;
}

const command fit_command = {
    .name = "fit",
    .operands = "TABLE",
    .least = 1,
    .most = 1,
    .has_json = true,
    .purpose = "Learn the policy behind a table of patients' visits",
    .example = "glasstree fit visits.csv --id patient --time date --action treatment --folds 5",
    .run = run,
};
