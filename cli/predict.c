/* `glasstree predict` applies a model to each row of a table. */
#include "cli.h"
#include "inputs.h"

static gt_status run(invocation *call, gt_error *error) {
    gt_model *model = NULL;
    gt_result *result = NULL;
    gt_status status = load_model_or_visit_tree(call, &model, error);
    if (status == GT_OK) {
        status =
            gt_model_predict_table(model, call->operands[1], call->options, stdout, &result, error);
    }
    /* Standard output holds the predictions, so the summary goes to standard error. */
    if (result) {
        fputs(gt_result_summary(result), stderr);
    }
    gt_result_free(result);
    gt_model_free(model);
    return status;
}

const command predict_command = {
    .name = "predict",
    .operands = "MODEL TABLE",
    .min_operands = 2,
    .max_operands = 2,
    .purpose = "Print a model's action and probabilities for each row of a table",
    .example = "glasstree predict runs/pole demos.csv",
    .run = run,
};
