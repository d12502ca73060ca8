/* Opening what the options name. */
#include "cli.h"

#include <string.h>

gt_status open_teacher(const invocation *call, const gt_env *env, gt_teacher **teacher,
                       gt_error *error) {
    const char *name = gt_options_get(call->options, "teacher");
    if (name && !env) {
        return refuse(error, "--teacher needs a task to act in; name one, or leave it out");
    }
    return name ? gt_teacher_open(name, env, call->options, teacher, error) : GT_OK;
}

bool has_task(const invocation *call, const gt_model *model) {
    const char *own = gt_model_env(model);
    return gt_options_get(call->options, "env") || (own && !strchr(own, ':'));
}

gt_status open_models_task(const invocation *call, const gt_model *model, gt_env **env,
                           gt_error *error) {
    const char *named = gt_options_get(call->options, "env");
    const char *own = gt_model_env(model);
    if (!named && !own) {
        return refuse(error, "%s names no task; add --env", call->operands[0]);
    }
    if (!named && strchr(own, ':')) {
        return refuse(error,
                      "%s names the task %s, which imports a module and so runs its code; if you "
                      "trust it, add --env %s",
                      call->operands[0], own, own);
    }
    return gt_env_open(named ? named : own, call->options, env, error);
}
