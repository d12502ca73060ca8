/* `glasstree fit` learns a policy from patients' visits. */
#include "cli.h"
#include "output.h"
#include "progress.h"

static gt_status run(invocation *call, gt_error *error) {
    gt_result *result = NULL;
    watch_progress(call);
    gt_status status = choose_run_folder(call, call->operands[0], error);
    if (status == GT_OK) {
        status = gt_fit(call->operands[0], call->options, NULL, &result, error);
    }
    release_run_folder(status);
    print_result(call, result);
    return status;
}

const command fit_command = {
    .name = "fit",
    .operands = "TABLE",
    .min_operands = 1,
    .max_operands = 1,
    .has_json = true,
    .purpose = "Learn the policy behind the decisions in a table of patient visits",
    .example = "glasstree fit visits.csv --id patient --time date --action treatment --folds 5",
    .run = run,
};
