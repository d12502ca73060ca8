#include "cli.h"

static gt_status run(invocation *call, gt_error *error) {
    if (!gt_options_get(call->options, "teacher")) {
        return refuse(error, "record needs --teacher, as in: %s", record_command.example);
    }
    gt_env *env = NULL;
    gt_teacher *teacher = NULL;
    gt_result *result = NULL;
    watch_progress(call);
    gt_status status = gt_env_open(call->operands[0], call->options, &env, error);
    status = status == GT_OK ? open_teacher(call, env, &teacher, error) : status;
    status = status == GT_OK ? gt_record(env, teacher, call->options, &result, error) : status;
    gt_teacher_close(teacher);
    gt_env_close(env);
    print_result(call, result);
    return status;
}

const command record_command = {
    .name = "record",
    .operands = "ENV",
    .least = 1,
    .most = 1,
    .has_json = true,
    .purpose = "Write a teacher's episodes as a table",
    .example = "glasstree record CartPole-v1 --teacher heuristic --episodes 50 -o demos.csv",
    .run = run,
};
