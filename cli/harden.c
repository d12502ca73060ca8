#include "cli.h"

static gt_status run(invocation *call, gt_error *error) {
    gt_model *model = NULL;
    gt_env *env = NULL;
    gt_teacher *teacher = NULL;
    gt_result *result = NULL;
    watch_progress(call);
    gt_status status = load_soft(call->operands[0], &model, error);
    const bool has_table =
        gt_options_get(call->options, "demos") || gt_options_get(call->options, "data");
    if (status == GT_OK && (has_task(call, model) || !has_table)) {
        status = open_models_task(call, model, &env, error);
    }
    status = status == GT_OK ? open_teacher(call, env, &teacher, error) : status;
    status = status == GT_OK ? choose_run_folder(call, "rules", error) : status;
    if (status == GT_OK) {
        status = gt_harden(model, env, teacher, call->options, NULL, &result, error);
    }
    release_run_folder();
    gt_teacher_close(teacher);
    gt_env_close(env);
    gt_model_free(model);
    print_result(call, result);
    return status;
}

const command harden_command = {
    .name = "harden",
    .operands = "MODEL",
    .least = 1,
    .most = 1,
    .has_json = true,
    .purpose = "Turn a soft model into a few rules",
    .example = "glasstree harden runs/pole --max-conditions 3 -o runs/pole-rules",
    .run = run,
};
