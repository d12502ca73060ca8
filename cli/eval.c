#include "cli.h"

static gt_status run(invocation *call, gt_error *error) {
    gt_model *model = NULL;
    gt_env *env = NULL;
    gt_result *result = NULL;
    watch_progress(call);
    const char *table = gt_options_get(call->options, "data");
    gt_status status = load_shown(call, &model, error);
    if (status == GT_OK && table) {
        status = gt_evaluate_table(model, table, call->options, &result, error);
    } else if (status == GT_OK) {
        status = open_models_task(call, model, &env, error);
        status = status == GT_OK ? gt_evaluate(model, env, call->options, &result, error) : status;
    }
    gt_env_close(env);
    gt_model_free(model);
    print_result(call, result);
    return status;
}

const command eval_command = {
    .name = "eval",
    .operands = "MODEL",
    .least = 1,
    .most = 1,
    .has_json = true,
    .purpose = "Score a model or a run folder",
    .example = "glasstree eval runs/pole --backend gym --episodes 500",
    .run = run,
};
