/* `glasstree distill` learns a policy by imitation. */
#include "cli.h"
#include "inputs.h"
#include "output.h"
#include "progress.h"

static gt_status run(invocation *call, gt_error *error) {
    const char *task = call->operands[0];
    const char *subject = task ? task : gt_options_get(call->options, "demos");
    gt_env *env = NULL;
    gt_teacher *teacher = NULL;
    gt_result *result = NULL;
    watch_progress(call);
    gt_status status = choose_run_folder(call, subject, error);
    if (status == GT_OK && task) {
        status = gt_env_open(task, call->options, &env, error);
    }
    if (status == GT_OK) {
        status = open_teacher(call, env, &teacher, error);
    }
    if (status == GT_OK) {
        status = gt_distill(env, teacher, call->options, NULL, &result, error);
    }
    release_run_folder(status);
    gt_teacher_close(teacher);
    gt_env_close(env);
    print_result(call, result);
    return status;
}

const command distill_command = {
    .name = "distill",
    .operands = "[ENV]",
    .max_operands = 1,
    .has_json = true,
    .purpose = "Learn a tree by imitating a teacher policy or a table of demonstrations",
    .example = "glasstree distill LunarLander-v3 --teacher heuristic",
    .run = run,
};
