#include "cli.h"

#include <stdio.h>
#include <stdlib.h>

static gt_status run(invocation *call, gt_error *error) {
    gt_model *model = NULL;
    char *text = NULL;
    gt_status status = gt_model_load(call->operands[0], &model, error);
    status = status == GT_OK ? gt_model_export(model, call->options, &text, error) : status;
    if (status == GT_OK && !gt_options_get(call->options, "out")) {
        fputs(text, stdout);
    }
    free(text);
    gt_model_free(model);
    return status;
}

const command export_command = {
    .name = "export",
    .operands = "MODEL",
    .least = 1,
    .most = 1,
    .purpose = "Write a model as code that needs nothing installed",
    .example = "glasstree export runs/pole --to python -o policy.py",
    .run = run,
};
