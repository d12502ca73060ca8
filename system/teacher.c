/* From a teacher's name to its kind. */
#include "bridge/teacher.h"
#include "base/files.h"
#include "env/catalog.h"
#include "env/env.h"
#include "envs/task.h"
#include "policy/model_teacher.h"
#include "policy/rules_file.h"
#include "rules/print.h"

#include <string.h>

static gt_status adopt(gt_model *model, const char *name, const gt_env *env, gt_teacher **teacher,
                       gt_error *error) {
    gt_status status = gt_model_adapt(model, name, &env->spaces, env->def.id, error);
    status = status == GT_OK ? gt_model_as_teacher(model, name, teacher, error) : status;
    gt_model_free(model);
    return status;
}

static gt_status open_model(const char *path, const gt_env *env, gt_teacher **teacher,
                            gt_error *error) {
    if (!gt_path_exists(path)) {
        return GT_REFUSE(error,
                         "--teacher is \"%s\", which is no file; it must be heuristic, a model, "
                         "py:module:function or sb3:ALGO:FILE.zip",
                         path);
    }
    gt_model *model = NULL;
    GT_TRY(gt_model_load(path, &model, error));
    return adopt(model, path, env, teacher, error);
}

static gt_status open_heuristic(const gt_env *env, gt_teacher **teacher, gt_error *error) {
    const gt_task *task = gt_task_find(env->def.id);
    if (!task || !task->heuristic) {
        return GT_REFUSE(
            error, "%s has no built-in heuristic; write one and name it as py:module:function",
            env->def.id);
    }
    const gt_model like = {.spaces = *gt_catalog_find(task->id)};
    GT_TRY(gt_spaces_match(&like.spaces, "the heuristic", &env->spaces, env->def.id, error));
    gt_text text = {0};
    gt_print_def(&text, like.spaces.observation_names, like.spaces.observation_count);
    gt_text_add(&text, "%s", task->heuristic);
    gt_model *model = NULL;
    const gt_status status = gt_rules_text_to_model(&text, &like, &model, error);
    gt_text_free(&text);
    return status == GT_OK ? adopt(model, "heuristic", env, teacher, error) : status;
}

static gt_status open_in_python(const char *name, const gt_env *env, const gt_settings *settings,
                                gt_teacher **teacher, gt_error *error) {
    gt_teacher_def def;
    GT_TRY(gt_bridge_define_teacher(name, env->def.id, &env->spaces, settings, &def, error));
    const gt_status status = gt_teacher_create(&def, teacher, error);
    if (status != GT_OK) {
        def.destroy(def.context);
    }
    return status;
}

gt_status gt_teacher_open(const char *name, const gt_env *env, const gt_options *options,
                          gt_teacher **teacher, gt_error *error) {
    gt_settings settings;
    gt_settings_read(&settings, GT_RECORD, options);
    GT_TRY(env ? GT_OK
               : GT_REFUSE(error, "--teacher needs a task to act in; name one, or leave it out"));
    const bool is_agent = strncmp(name, "sb3:", 4) == 0;
    if (settings.teacher.vecnormalize && !is_agent) {
        return GT_REFUSE(error, "--vecnormalize needs an sb3: teacher; leave it out");
    }
    if (is_agent || strncmp(name, "py:", 3) == 0) {
        return open_in_python(name, env, &settings, teacher, error);
    }
    return strcmp(name, "heuristic") == 0 ? open_heuristic(env, teacher, error)
                                          : open_model(name, env, teacher, error);
}
