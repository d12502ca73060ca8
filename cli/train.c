/* `glasstree train` learns a policy with PPO. */
#include "cli.h"
#include "output.h"
#include "progress.h"

static gt_status run(invocation *call, gt_error *error) {
    gt_env *env = NULL;
    gt_result *result = NULL;
    watch_progress(call);
    gt_status status = choose_run_folder(call, call->operands[0], error);
    if (status == GT_OK) {
        status = gt_env_open(call->operands[0], call->options, &env, error);
    }
    if (status == GT_OK) {
        status = gt_train(env, call->options, NULL, &result, error);
    }
    release_run_folder(status);
    gt_env_close(env);
    print_result(call, result);
    return status;
}

const command train_command = {
    .name = "train",
    .operands = "ENV",
    .min_operands = 1,
    .max_operands = 1,
    .has_json = true,
    .purpose = "Train a policy with PPO on a Gymnasium environment",
    .example = "glasstree train CartPole-v1 --policy cdt:1+2 --seed 3 -o runs/pole",
    .run = run,
};
