/* `glasstree keygen` makes a key pair. */
#include "cli.h"
#include "output.h"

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
    .purpose = "Make a key pair for a remote server or its client",
    .example = "glasstree keygen -o laptop",
    .run = run,
};
