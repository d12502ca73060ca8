#include "cli.h"

static gt_status run(invocation *call, gt_error *error) {
    gt_result *result = NULL;
    watch_progress(call);
    if (gt_options_get(call->options, "shard") && !gt_options_get(call->options, "out")) {
        return refuse(error, "--shard needs the folder that all shards share; add -o");
    }
    gt_status status = choose_run_folder(call, "study", error);
    status = status == GT_OK ? gt_study(call->operands[0], call->options, &result, error) : status;
    release_run_folder();
    const double failed = result ? gt_result_number(result, "failed") : 0;
    print_result(call, result);
    if (failed > 0) {
        refuse(error,
               "%.0f of the runs failed, and are not in the statistics; --resume tries them again",
               failed);
        return GT_FAILED;
    }
    return status;
}

#define STUDY(kind, subject, sample)                                                               \
    {                                                                                              \
        .name = "study " kind, .operands = (subject), .most = 1, .has_json = true,                 \
        .purpose = "Run " kind " over seeds and settings, and compare the results",                \
        .example = "glasstree study " kind " " sample, .run = run,                                 \
    }

const command study_train_command =
    STUDY("train", "ENV", "CartPole-v1 --seeds 0-9 --vary policy=cdt,sdt");
const command study_distill_command =
    STUDY("distill", "[ENV]", "CartPole-v1 --teacher heuristic --stable --seeds 0-4");
const command study_fit_command =
    STUDY("fit", "TABLE", "visits.csv --seeds 0-9 --vary max-conditions=5,20");
