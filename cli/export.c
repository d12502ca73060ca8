/* `glasstree export` writes a model in another format. */
#include "cli.h"
#include "inputs.h"
#include "output.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A diagram shows how often each branch is taken. Without a table, episodes are played for that. */
static bool plays_episodes(const invocation *call, const gt_model *model) {
    const char *format = gt_options_get(call->options, "to");
    const char *episodes = gt_options_get(call->options, "episodes");
    const bool is_diagram = format && (strcmp(format, "svg") == 0 || strcmp(format, "dot") == 0);
    const bool wants_counts = !episodes || strcmp(episodes, "0") != 0;
    return is_diagram && wants_counts && has_env(call, model) &&
           !gt_options_get(call->options, "data");
}

static gt_status run(invocation *call, gt_error *error) {
    gt_model *model = NULL;
    gt_env *env = NULL;
    char *text = NULL;
    const char *out = gt_options_get(call->options, "out");
    gt_status status = protect_inputs(call, error);
    if (status == GT_OK) {
        status = require_patient(call, "thresholds", error);
    }
    if (status == GT_OK) {
        status = load_model_or_visit_tree(call, &model, error);
    }
    if (status == GT_OK && plays_episodes(call, model)) {
        status = open_model_env(call, model, &env, error);
    }
    if (status == GT_OK) {
        status = gt_model_export(model, env, call->options, &text, error);
    }
    if (status == GT_OK && !out) {
        fputs(text, stdout);
    }
    if (status == GT_OK) {
        status = print_export_notes(call, model, env, error);
    }
    free(text);
    gt_env_close(env);
    gt_model_free(model);
    return status;
}

const command export_command = {
    .name = "export",
    .operands = "MODEL",
    .min_operands = 1,
    .max_operands = 1,
    .purpose = "Export a model as standalone Python or C, as ONNX, or as a diagram",
    .example = "glasstree export runs/pole --to python -o policy.py",
    .run = run,
};
