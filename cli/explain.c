/* `glasstree explain` reports feature importances, or the reasons for one action. */
#include "cli.h"
#include "inputs.h"
#include "output.h"
#include "progress.h"

/* Leaves `*env` unchanged if the observations come from a table, or no environment is known. */
static gt_status open_env(const invocation *call, const gt_model *model, gt_env **env,
                          gt_error *error) {
    const char *id = gt_options_get(call->options, "env");
    const char *table = gt_options_get(call->options, "data");
    if (model && (id || (gt_model_env(model) && !table))) {
        return open_model_env(call, model, env, error);
    }
    if (id) {
        return gt_env_open(id, call->options, env, error);
    }
    return GT_OK;
}

static gt_status run(invocation *call, gt_error *error) {
    gt_model *model = NULL;
    gt_env *env = NULL;
    gt_teacher *teacher = NULL;
    gt_result *result = NULL;
    watch_progress(call);
    gt_status status = protect_inputs(call, error);
    if (status == GT_OK && call->operands[0]) {
        status = load_model(call, &model, error);
    }
    if (status == GT_OK) {
        status = open_env(call, model, &env, error);
    }
    if (status == GT_OK) {
        status = open_teacher(call, env, &teacher, error);
    }
    if (status == GT_OK) {
        status = gt_explain(model, env, teacher, call->options, &result, error);
    }
    gt_teacher_close(teacher);
    gt_env_close(env);
    gt_model_free(model);
    print_result(call, result);
    return status;
}

const command explain_command = {
    .name = "explain",
    .operands = "[MODEL]",
    .max_operands = 1,
    .has_json = true,
    .purpose = "Show feature importances of a model or a teacher, or explain one action",
    .example = "glasstree explain runs/pole --at 0,0,0.05,-0.1",
    .run = run,
};
