/* `glasstree record` saves a teacher's episodes. */
#include "arguments.h"
#include "cli.h"
#include "inputs.h"
#include "output.h"
#include "progress.h"

static gt_status run(invocation *call, gt_error *error) {
    if (!gt_options_get(call->options, "teacher")) {
        return refuse(error, "record needs --teacher, as in: %s", record_command.example);
    }
    gt_env *env = NULL;
    gt_teacher *teacher = NULL;
    gt_result *result = NULL;
    watch_progress(call);
    gt_status status = gt_env_open(call->operands[0], call->options, &env, error);
    if (status == GT_OK) {
        status = open_teacher(call, env, &teacher, error);
    }
    if (status == GT_OK) {
        status = gt_record(env, teacher, call->options, &result, error);
    }
    gt_teacher_close(teacher);
    gt_env_close(env);
    print_result(call, result);
    return status;
}

const command record_command = {
    .name = "record",
    .operands = "ENV",
    .min_operands = 1,
    .max_operands = 1,
    .has_json = true,
    .purpose = "Record a teacher's episodes as a CSV table of demonstrations",
    .example = "glasstree record CartPole-v1 --teacher heuristic --episodes 50 -o demos.csv",
    .run = run,
};
