#include "cli.h"

static gt_status run(invocation *call, gt_error *error) {
    gt_env *env = NULL;
    gt_result *result = NULL;
    watch_progress(call);
    gt_status status = gt_env_open(call->operands[0], call->options, &env, error);
    status = status == GT_OK ? choose_run_folder(call, call->operands[0], error) : status;
    status = status == GT_OK ? gt_train(env, call->options, NULL, &result, error) : status;
    release_run_folder();
    gt_env_close(env);
    print_result(call, result);
    return status;
}

const command train_command = {
    .name = "train",
    .operands = "ENV",
    .least = 1,
    .most = 1,
    .has_json = true,
    .purpose = "Train a policy by PPO on a Gymnasium task",
    .example = "glasstree train CartPole-v1 --policy cdt:1+2 --seed 3 -o runs/pole",
    .run = run,
};
