/* `glasstree harden` turns a soft model into rules. */
#include "cli.h"
#include "inputs.h"
#include "output.h"
#include "progress.h"

static gt_status run(invocation *call, gt_error *error) {
    gt_model *model = NULL;
    gt_env *env = NULL;
    gt_teacher *teacher = NULL;
    gt_result *result = NULL;
    watch_progress(call);
    gt_status status = choose_run_folder(call, "rules", error);
    if (status == GT_OK) {
        status = load_soft_model(call->operands[0], &model, error);
    }
    const bool has_table =
        gt_options_get(call->options, "demos") || gt_options_get(call->options, "data");
    if (status == GT_OK && (has_env(call, model) || !has_table)) {
        status = open_model_env(call, model, &env, error);
    }
    if (status == GT_OK) {
        status = open_teacher(call, env, &teacher, error);
    }
    if (status == GT_OK) {
        status = gt_harden(model, env, teacher, call->options, NULL, &result, error);
    }
    release_run_folder(status);
    gt_teacher_close(teacher);
    gt_env_close(env);
    gt_model_free(model);
    print_result(call, result);
    return status;
}

const command harden_command = {
    .name = "harden",
    .operands = "MODEL",
    .min_operands = 1,
    .max_operands = 1,
    .has_json = true,
    .purpose = "Turn a soft tree into a few if-then rules",
    .example = "glasstree harden runs/pole --max-conditions 3 -o runs/pole-rules",
    .run = run,
};
