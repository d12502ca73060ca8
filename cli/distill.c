#include "cli.h"

static gt_status run(invocation *call, gt_error *error) {
    const char *task = call->operands[0];
    const char *subject = task ? task : gt_options_get(call->options, "demos");
    gt_env *env = NULL;
    gt_teacher *teacher = NULL;
    gt_result *result = NULL;
    watch_progress(call);
    gt_status status = task ? gt_env_open(task, call->options, &env, error) : GT_OK;
    status = status == GT_OK ? open_teacher(call, env, &teacher, error) : status;
    status = status == GT_OK && subject ? choose_run_folder(call, subject, error) : status;
    status =
        status == GT_OK ? gt_distill(env, teacher, call->options, NULL, &result, error) : status;
    release_run_folder();
    gt_teacher_close(teacher);
    gt_env_close(env);
    print_result(call, result);
    return status;
}

const command distill_command = {
    .name = "distill",
    .operands = "[ENV]",
    .most = 1,
    .has_json = true,
    .purpose = "Learn a tree that acts like a teacher, or like a table of its actions",
    .example = "glasstree distill LunarLander-v3 --teacher heuristic",
    .run = run,
};
