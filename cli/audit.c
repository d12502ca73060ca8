/* `glasstree audit` finds unusual decisions in a table of visits. */
#include "cli.h"
#include "inputs.h"
#include "output.h"
#include "progress.h"

static gt_status run(invocation *call, gt_error *error) {
    gt_model *model = NULL;
    gt_result *result = NULL;
    watch_progress(call);
    gt_status status = protect_inputs(call, error);
    if (status == GT_OK) {
        status = load_soft_model(call->operands[0], &model, error);
    }
    if (status == GT_OK) {
        status = gt_audit(model, call->operands[1], call->options, &result, error);
    }
    gt_model_free(model);
    print_result(call, result);
    return status;
}

const command audit_command = {
    .name = "audit",
    .operands = "MODEL TABLE",
    .min_operands = 2,
    .max_operands = 2,
    .has_json = true,
    .purpose = "Flag recorded decisions that are uncertain, anomalous, late or of low value",
    .example = "glasstree audit runs/visits visits.csv --by sex -o findings.csv",
    .run = run,
};
