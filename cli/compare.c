/* `glasstree compare` plays models and teachers on the same episodes. */
#include "cli.h"
#include "output.h"
#include "progress.h"

static gt_status run(invocation *call, gt_error *error) {
    gt_compared_policy policies[MAX_OPERANDS];
    int count = 0;
    while (count < MAX_OPERANDS && call->operands[count]) {
        const char *operand = call->operands[count];
        policies[count++] = (gt_compared_policy){.name = operand, .source = operand};
    }
    gt_result *result = NULL;
    watch_progress(call);
    const gt_status status =
        gt_compare_policies(NULL, policies, count, call->options, &result, error);
    print_result(call, result);
    return status;
}

const command compare_command = {
    .name = "compare",
    .operands = "POLICY...",
    .min_operands = 1,
    .max_operands = MAX_OPERANDS,
    .has_json = true,
    .purpose =
        "Play models and teachers on the same episodes, also in a changed task or with noise",
    .example = "glasstree compare runs/swing py:control:swing_up --sweep g=8,10,12 -o gravity",
    .run = run,
};
