#include "cli.h"

static gt_status run(invocation *call, gt_error *error) {
    gt_result *result = NULL;
    const gt_status status = gt_keygen(call->options, &result, error);
    print_result(call, result);
    return status;
}

const command keygen_command = {
    .name = "keygen",
    .operands = "",
    .has_json = true,
    .purpose = "Make the keys of a server on another machine, or of its client",
    .example = "glasstree keygen -o laptop",
    .run = run,
};
