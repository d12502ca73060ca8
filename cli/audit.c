#include "cli.h"

static gt_status run(invocation *call, gt_error *error) {
    gt_model *model = NULL;
    gt_result *result = NULL;
    watch_progress(call);
    gt_status status = protect_inputs(call, error);
    status = status == GT_OK ? load_soft(call->operands[0], &model, error) : status;
    status = status == GT_OK ? gt_audit(model, call->operands[1], call->options, &result, error)
                             : status;
    gt_model_free(model);
    print_result(call, result);
    return status;
}

const command audit_command = {
    .name = "audit",
    .operands = "MODEL TABLE",
    .least = 2,
    .most = 2,
    .has_json = true,
    .purpose = "Find where recorded decisions are unsure, anomalous, late or of low value",
    .example = "glasstree audit runs/visits visits.csv --by sex -o findings.csv",
    .run = run,
};
