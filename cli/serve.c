/* `glasstree serve` runs the Gymnasium server in the foreground. */
#include "cli.h"

static gt_status run(invocation *call, gt_error *error) {
    return gt_serve(call->options, error);
}

const command serve_command = {
    .name = "serve",
    .operands = "",
    .purpose = "Run a Gymnasium server for other commands to use with --connect",
    .example = "glasstree serve --bind tcp://127.0.0.1:5555",
    .run = run,
};
