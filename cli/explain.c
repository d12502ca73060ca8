#include "cli.h"

static gt_status run(invocation *call, gt_error *error) {
    const char *named = gt_options_get(call->options, "env");
    gt_model *model = NULL;
    gt_env *env = NULL;
    gt_teacher *teacher = NULL;
    gt_result *result = NULL;
    watch_progress(call);
    gt_status status = protect_inputs(call, error);
    status = status == GT_OK && call->operands[0] ? load_for_reading(call, &model, error) : status;
    if (status == GT_OK &&
        (named || (model && gt_model_env(model) && !gt_options_get(call->options, "data")))) {
        status = model ? open_models_task(call, model, &env, error)
                       : gt_env_open(named, call->options, &env, error);
    }
    status = status == GT_OK ? open_teacher(call, env, &teacher, error) : status;
    status =
        status == GT_OK ? gt_explain(model, env, teacher, call->options, &result, error) : status;
    gt_teacher_close(teacher);
    gt_env_close(env);
    gt_model_free(model);
    print_result(call, result);
    return status;
}

const command explain_command = {
    .name = "explain",
    .operands = "[MODEL]",
    .most = 1,
    .has_json = true,
    .purpose = "Say how much each input matters to a model or a teacher, or why it acts as it does",
    .example = "glasstree explain runs/pole --at 0,0,0.05,-0.1",
    .run = run,
};
