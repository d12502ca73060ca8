#include "cli.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool plays_episodes(const invocation *call, const gt_model *model) {
    const char *to = gt_options_get(call->options, "to");
    const char *episodes = gt_options_get(call->options, "episodes");
    return to && (strcmp(to, "svg") == 0 || strcmp(to, "dot") == 0) && has_task(call, model) &&
           !gt_options_get(call->options, "data") && !(episodes && strcmp(episodes, "0") == 0);
}

static gt_status run(invocation *call, gt_error *error) {
    gt_model *model = NULL;
    gt_env *env = NULL;
    char *text = NULL;
    const char *out = gt_options_get(call->options, "out");
    gt_status status = protect_inputs(call, error);
    status = status == GT_OK ? require_patient(call, "thresholds", error) : status;
    status = status == GT_OK ? load_shown(call, &model, error) : status;
    if (status == GT_OK && plays_episodes(call, model)) {
        status = open_models_task(call, model, &env, error);
    }
    status = status == GT_OK ? gt_model_export(model, env, call->options, &text, error) : status;
    if (status == GT_OK && !out) {
        fputs(text, stdout);
    }
    free(text);
    gt_env_close(env);
    gt_model_free(model);
    return status;
}

const command export_command = {
    .name = "export",
    .operands = "MODEL",
    .least = 1,
    .most = 1,
    .purpose = "Write a model as code that needs nothing installed, or as a picture",
    .example = "glasstree export runs/pole --to python -o policy.py",
    .run = run,
};
