#include "cli.h"

#include <stdlib.h>

static gt_status run(invocation *call, gt_error *error) {
    gt_model *model = NULL;
    char *text = NULL;
    gt_status status = require_patient(call, "data", error);
    status = status == GT_OK ? require_patient(call, "thresholds", error) : status;
    status = status == GT_OK ? load_shown(call, &model, error) : status;
    status = status == GT_OK ? gt_model_rules(model, &text, error) : status;
    if (status == GT_OK) {
        fputs(text, stdout);
    }
    free(text);
    gt_model_free(model);
    return status;
}

const command show_command = {
    .name = "show",
    .operands = "MODEL",
    .least = 1,
    .most = 1,
    .purpose = "Print a model's rules",
    .example = "glasstree show runs/pole",
    .run = run,
};
