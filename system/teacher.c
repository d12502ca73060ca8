/* gt_teacher_open(): tells from a teacher's name what kind it is, and opens it. */
#include "system/teacher.h"

#include "base/files.h"
#include "bridge/teacher.h"
#include "env/catalog.h"
#include "env/env.h"
#include "envs/tasks.h"
#include "policy/model_teacher.h"
#include "policy/rules_file.h"
#include "rules/print.h"

#include <string.h>

/* It frees the model, even on failure. */
static gt_status turn_into_teacher(gt_model *model, const char *name, const gt_env *env,
                                   gt_teacher **teacher, gt_error *error) {
    gt_status status = gt_model_adapt(model, name, &env->spaces, env->def.id, error);
    if (status == GT_OK) {
        status = gt_model_as_teacher(model, name, teacher, error);
    }
    gt_model_free(model);
    return status;
}

static gt_status open_model_file(const char *path, const gt_env *env, gt_teacher **teacher,
                                 gt_error *error) {
    if (!gt_path_exists(path)) {
        return GT_REFUSE(error,
                         "--teacher is \"%s\", which is no file; it must be heuristic, a model, "
                         "py:module:function, py:module:Class, sb3:ALGO:FILE.zip or onnx:FILE",
                         path);
    }
    gt_model *model = NULL;
    GT_TRY(gt_model_load(path, &model, error));
    return turn_into_teacher(model, path, env, teacher, error);
}

/* A heuristic is the body of a policy in the rules language, on the catalog's observation names. */
static gt_status parse_heuristic(const char *body, const gt_spaces *spaces, gt_model **model,
                                 gt_error *error) {
    const gt_model prototype = {.spaces = *spaces};
    gt_text source = {0};
    gt_print_def(&source, spaces->observation_names, spaces->observation_count, false);
    gt_text_add(&source, "%s", body);
    const gt_status status = gt_rules_text_to_model(&source, &prototype, model, error);
    gt_text_free(&source);
    return status;
}

static gt_status open_heuristic(const gt_env *env, gt_teacher **teacher, gt_error *error) {
    const gt_task *task = gt_task_find(env->def.id, GT_BASELINE);
    if (!task || !task->heuristic) {
        return GT_REFUSE(
            error, "%s has no built-in heuristic; write one and name it as py:module:function",
            env->def.id);
    }
    const gt_spaces *spaces = gt_catalog_find(task->id);
    GT_TRY(gt_spaces_match(spaces, "the heuristic", &env->spaces, env->def.id, error));
    gt_model *model = NULL;
    GT_TRY(parse_heuristic(task->heuristic, spaces, &model, error));
    return turn_into_teacher(model, "heuristic", env, teacher, error);
}

static gt_status open_in_python(const gt_teacher_settings *settings, const gt_env *env,
                                const gt_bridge_settings *bridge, gt_progress_listener listener,
                                gt_teacher **teacher, gt_error *error) {
    gt_teacher_def def;
    GT_TRY(gt_bridge_define_teacher(settings, env->def.id, &env->spaces, bridge, listener, &def,
                                    error));
    const gt_status status = gt_teacher_create(&def, teacher, error);
    if (status != GT_OK) {
        def.destroy(def.context);
    }
    return status;
}

bool gt_names_sb3_agent(const char *name) {
    return strncmp(name, "sb3:", 4) == 0;
}

static bool runs_in_python(const char *name) {
    return gt_names_sb3_agent(name) || strncmp(name, "py:", 3) == 0 ||
           strncmp(name, "onnx:", 5) == 0;
}

bool gt_names_teacher(const char *name) {
    return runs_in_python(name) || strcmp(name, "heuristic") == 0;
}

gt_status gt_teacher_open(const char *name, const gt_env *env, const gt_options *options,
                          gt_teacher **teacher, gt_error *error) {
    gt_settings settings;
    gt_settings_read(&settings, GT_RECORD, options);
    settings.teacher.name = name; /* The argument counts, whatever the options name. */
    if (!env) {
        return GT_REFUSE(error, "--teacher needs a task to act in; name one, or leave it out");
    }
    if (settings.teacher.vecnormalize && !gt_names_sb3_agent(name)) {
        return GT_REFUSE(error, "--vecnormalize needs an sb3: teacher; leave it out");
    }
    if (runs_in_python(name)) {
        return open_in_python(&settings.teacher, env, &settings.bridge, settings.listener, teacher,
                              error);
    }
    if (strcmp(name, "heuristic") == 0) {
        return open_heuristic(env, teacher, error);
    }
    return open_model_file(name, env, teacher, error);
}
