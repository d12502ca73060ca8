/* From a teacher's name to its kind. */
#include "bridge/teacher.h"
#include "base/env.h"
#include "base/files.h"
#include "envs/task.h"
#include "policy/model_teacher.h"

#include <string.h>

static gt_status define_model(const char *path, const gt_env *env, gt_teacher_def *def,
                              gt_error *error) {
    if (!gt_path_exists(path)) {
        return GT_REFUSE(error,
                         "--teacher is \"%s\", which is no file; it must be heuristic, a model, "
                         "py:module:function or sb3:ALGO:FILE.zip",
                         path);
    }
    gt_model *model = NULL;
    GT_TRY(gt_model_load(path, &model, error));
    gt_status status = gt_model_adapt(model, path, &env->spaces, env->def.id, error);
    status = status == GT_OK ? gt_model_define_teacher(model, def, error) : status;
    def->name = path;
    gt_model_free(model);
    return status;
}

gt_status gt_teacher_open(const char *name, const gt_env *env, const gt_options *options,
                          gt_teacher **teacher, gt_error *error) {
    gt_settings settings;
    gt_teacher_def def = {0};
    gt_settings_read(&settings, GT_RECORD, options);
    bool is_agent = strncmp(name, "sb3:", 4) == 0;
    if (settings.vecnormalize && !is_agent) {
        return GT_REFUSE(error, "--vecnormalize needs an sb3: teacher; leave it out");
    }
    if (strcmp(name, "heuristic") == 0) {
        GT_TRY(gt_heuristic_define(env->def.id, &env->spaces, &def, error));
    } else if (is_agent || strncmp(name, "py:", 3) == 0) {
        GT_TRY(gt_bridge_define_teacher(name, env->def.id, &env->spaces, &settings, &def, error));
    } else {
        GT_TRY(define_model(name, env, &def, error));
    }
    gt_status status = gt_teacher_create(&def, teacher, error);
    if (status != GT_OK && def.destroy) {
        def.destroy(def.context);
    }
    return status;
}
