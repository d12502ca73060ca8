/* `glasstree doctor` checks the installation. */
#include "cli.h"
#include "output.h"

#include <stdio.h>

static gt_status run(invocation *call, gt_error *error) {
    gt_result *result = NULL;
    gt_status status = gt_doctor(&result, error);
    if (status == GT_OK && gt_result_number(result, "ok") == 0) {
        snprintf(error->message, sizeof error->message,
                 "a check failed, and its line says what to do. Native tasks need no Python");
        status = GT_FAILED;
    }
    print_result(call, result);
    return status;
}

const command doctor_command = {
    .name = "doctor",
    .operands = "",
    .has_json = true,
    .purpose = "Show what is installed, what is missing and how to get it",
    .example = "glasstree doctor",
    .run = run,
};
