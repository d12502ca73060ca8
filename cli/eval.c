/* `glasstree eval` evaluates a model on episodes or on a table. */
#include "cli.h"
#include "inputs.h"
#include "output.h"
#include "progress.h"

static gt_status run(invocation *call, gt_error *error) {
    gt_model *model = NULL;
    gt_env *env = NULL;
    gt_result *result = NULL;
    watch_progress(call);
    const char *table = gt_options_get(call->options, "data");
    gt_status status = load_model_or_visit_tree(call, &model, error);
    if (status == GT_OK && table) {
        status = gt_evaluate_table(model, table, call->options, &result, error);
    } else if (status == GT_OK) {
        status = open_model_env(call, model, &env, error);
        if (status == GT_OK) {
            status = gt_evaluate(model, env, call->options, &result, error);
        }
    }
    gt_env_close(env);
    gt_model_free(model);
    print_result(call, result);
    return status;
}

const command eval_command = {
    .name = "eval",
    .operands = "MODEL",
    .min_operands = 1,
    .max_operands = 1,
    .has_json = true,
    .purpose = "Evaluate a model on episodes, or on a table of recorded actions",
    .example = "glasstree eval runs/pole --backend gym --episodes 500",
    .run = run,
};
