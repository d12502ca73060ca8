/* `glasstree study` repeats train, distill or fit over a grid of seeds and options. */
#include "arguments.h"
#include "cli.h"
#include "output.h"
#include "progress.h"

static gt_status run(invocation *call, gt_error *error) {
    gt_result *result = NULL;
    watch_progress(call);
    if (gt_options_get(call->options, "shard") && !gt_options_get(call->options, "out")) {
        return refuse(error, "--shard needs the folder that all shards share; add -o");
    }
    gt_status status = choose_run_folder(call, "study", error);
    if (status == GT_OK) {
        status = gt_study(call->operands[0], call->options, &result, error);
    }
    release_run_folder(status);
    const double failed = result ? gt_result_number(result, "failed") : 0;
    const bool are_all_refused = result && gt_result_number(result, "refused") >= failed;
    print_result(call, result);
    if (failed > 0) {
        const char *remedy = "once the cause is gone, --resume tries them again";
        if (are_all_refused) {
            remedy = "their input was refused, so correct it and start anew with --force";
        }
        refuse(error, "%.0f of the runs failed, and are not in the statistics; %s", failed, remedy);
        return GT_FAILED;
    }
    return status;
}

const command study_train_command = {
    .name = "study train",
    .operands = "ENV",
    .max_operands = 1,
    .has_json = true,
    .purpose = "Run train over seeds and hyperparameters, and compare the results",
    .example = "glasstree study train CartPole-v1 --seeds 0-9 --vary policy=cdt,sdt",
    .run = run,
};

const command study_distill_command = {
    .name = "study distill",
    .operands = "[ENV]",
    .max_operands = 1,
    .has_json = true,
    .purpose = "Run distill over seeds and hyperparameters, and compare the results",
    .example = "glasstree study distill CartPole-v1 --teacher heuristic --seeds 0-4",
    .run = run,
};

const command study_fit_command = {
    .name = "study fit",
    .operands = "TABLE",
    .max_operands = 1,
    .has_json = true,
    .purpose = "Run fit over seeds and hyperparameters, and compare the results",
    .example = "glasstree study fit visits.csv --seeds 0-9 --vary max-conditions=5,20",
    .run = run,
};
