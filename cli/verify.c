/* `glasstree verify` proves a property of rules, or finds a counterexample. */
#include "cli.h"
#include "inputs.h"
#include "output.h"
#include "progress.h"

#include <math.h>

/* A failure has a status of its own here, since 1 must always mean a counterexample. */
enum { EXIT_HOLDS = 0, EXIT_DOES_NOT_HOLD = 1, EXIT_UNKNOWN = 3, EXIT_FAILED = 4 };

static int exit_status_of(const gt_result *result) {
    const double holds = gt_result_number(result, "holds");
    if (isnan(holds)) {
        return EXIT_UNKNOWN;
    }
    return holds == 1 ? EXIT_HOLDS : EXIT_DOES_NOT_HOLD;
}

/* A task such as <Oven> was made by a Python program, and has no id to open it by. */
static bool names_task(const invocation *call, const gt_model *model) {
    const char *id = gt_model_env(model);
    return gt_options_get(call->options, "env") || (id && id[0] != '<');
}

/* Opens the task of the model, or else that of --same-as. `env` stays NULL if neither has one. */
static gt_status open_any_task(invocation *call, const gt_model *model, gt_env **env,
                               gt_error *error) {
    if (names_task(call, model)) {
        return open_model_env(call, model, env, error);
    }
    const char *path = gt_options_get(call->options, "same_as");
    if (!path) {
        return GT_OK;
    }
    gt_model *other = NULL;
    gt_status status = gt_model_load(path, &other, error);
    if (status == GT_OK && names_task(call, other)) {
        status = open_model_env(call, other, env, error);
    }
    gt_model_free(other);
    return status;
}

static gt_status run(invocation *call, gt_error *error) {
    gt_model *model = NULL;
    gt_env *env = NULL;
    gt_result *result = NULL;
    watch_progress(call);
    gt_status status = gt_model_load(call->operands[0], &model, error);
    if (status == GT_OK) {
        status = open_any_task(call, model, &env, error);
    }
    if (status == GT_OK) {
        status = gt_verify(model, env, call->options, &result, error);
    }
    if (status == GT_OK) {
        call->exit_status = exit_status_of(result);
    }
    gt_env_close(env);
    gt_model_free(model);
    print_result(call, result);
    return status;
}

const command verify_command = {
    .name = "verify",
    .operands = "MODEL",
    .min_operands = 1,
    .max_operands = 1,
    .has_json = true,
    .failure_exit_status = EXIT_FAILED,
    .purpose = "Prove a property of rules, or that two act alike, or find a counterexample",
    .example = "glasstree verify runs/lander --given 'y_velocity > 2' --then 'action != 2'",
    .run = run,
};
