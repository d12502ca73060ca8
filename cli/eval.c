/* `glasstree eval` evaluates a model on episodes or on a table, or a teacher on episodes. */
#include "arguments.h"
#include "cli.h"
#include "inputs.h"
#include "output.h"
#include "progress.h"

static gt_status evaluate_teacher(invocation *call, gt_error *error) {
    const char *id = gt_options_get(call->options, "env");
    if (!id) {
        return refuse(error, "--teacher needs a task to act in; name one with --env");
    }
    gt_env *env = NULL;
    gt_teacher *teacher = NULL;
    gt_result *result = NULL;
    watch_progress(call);
    gt_status status = gt_env_open(id, call->options, &env, error);
    if (status == GT_OK) {
        status = open_teacher(call, env, &teacher, error);
    }
    if (status == GT_OK) {
        status = gt_evaluate_teacher(env, teacher, call->options, &result, error);
    }
    gt_teacher_close(teacher);
    gt_env_close(env);
    print_result(call, result);
    return status;
}

static gt_status evaluate_model(invocation *call, gt_error *error) {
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

static gt_status run(invocation *call, gt_error *error) {
    const bool has_model = call->operands[0] != NULL;
    const bool has_teacher = gt_options_get(call->options, "teacher") != NULL;
    if (has_model == has_teacher) {
        return refuse(error, "eval needs MODEL, or else --teacher with --env, as in: %s",
                      eval_command.example);
    }
    const gt_status status = protect_inputs(call, error);
    if (status != GT_OK) {
        return status;
    }
    if (has_teacher) {
        return evaluate_teacher(call, error);
    }
    if (gt_options_get(call->options, "vecnormalize")) {
        return refuse(error, "--vecnormalize needs an sb3: teacher; leave it out");
    }
    return evaluate_model(call, error);
}

const command eval_command = {
    .name = "eval",
    .operands = "[MODEL]",
    .max_operands = 1,
    .has_json = true,
    .purpose = "Evaluate a model or a teacher on episodes, or a model on a table",
    .example = "glasstree eval runs/pole --backend gym --episodes 500",
    .run = run,
};
