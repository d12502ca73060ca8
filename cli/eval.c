#include "cli.h"

#include <string.h>

static gt_status open_task(const invocation *call, const gt_model *model, gt_env **env,
                           gt_error *error) {
    const char *named = gt_options_get(call->options, "env");
    const char *own = gt_model_env(model);
    if (!named && !own) {
        return refuse(error, "%s names no task; add --env", call->operands[0]);
    }
    if (!named && strchr(own, ':')) {
        return refuse(error,
                      "%s names the task %s, which imports a module and so runs its code; if you "
                      "trust it, add --env %s",
                      call->operands[0], own, own);
    }
    return gt_env_open(named ? named : own, call->options, env, error);
}

static gt_status run(invocation *call, gt_error *error) {
    gt_model *model = NULL;
    gt_env *env = NULL;
    gt_result *result = NULL;
    watch_progress(call);
    gt_status status = gt_model_load(call->operands[0], &model, error);
    status = status == GT_OK ? open_task(call, model, &env, error) : status;
    status = status == GT_OK ? gt_evaluate(model, env, call->options, &result, error) : status;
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
