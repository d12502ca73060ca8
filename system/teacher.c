/* From a teacher's name to its kind. */
#include "bridge/teacher.h"
#include "base/catalog.h"
#include "base/env.h"
#include "base/files.h"
#include "base/teacher.h"
#include "envs/task.h"
#include "policy/model_teacher.h"
#include "policy/rules.h"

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

static gt_status add_heuristics_rules(gt_teacher *teacher, const gt_env *env, gt_error *error) {
    const gt_spaces *spaces = gt_catalog_find(env->def.id);
    const int size = spaces->observation_count + spaces->action_count;
    gt_model *model = GT_NEW(&teacher->arena, gt_model, 1);
    gt_rules *rules = NULL;
    gt_text text = {0};
    for (int i = 0; i < spaces->observation_count; i++) {
        gt_text_add(&text, "%s%s", i ? ", " : "def policy(", spaces->observation_names[i]);
    }
    gt_text_add(&text, "):\n%s", gt_task_find(env->def.id)->rules);
    float *numbers = GT_NEW(&teacher->arena, float, 2 * size);
    gt_status status = text.failed || teacher->arena.failed
                           ? GT_NO_MEMORY(error)
                           : gt_rules_parse(text.data, "heuristic", &teacher->arena, &rules, error);
    gt_text_free(&text);
    GT_TRY(status);
    for (int i = 0; i < size; i++) {
        numbers[size + i] = 1;
    }
    *model = (gt_model){.spaces = *spaces,
                        .mode = GT_MODE_HARD,
                        .mean = numbers,
                        .scale = numbers + size,
                        .policy = &rules->policy};
    teacher->model = model;
    GT_TRY(gt_rules_bind(rules, spaces, "heuristic", error));
    if (gt_task_find(env->def.id)->heuristic) {
        return GT_OK;
    }
    GT_TRY(gt_model_define_teacher(model, &teacher->def, error));
    teacher->def.name = "heuristic";
    return GT_OK;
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
    const bool is_heuristic = strcmp(name, "heuristic") == 0;
    const bool in_python = is_agent || strncmp(name, "py:", 3) == 0;
    GT_TRY(is_heuristic ? gt_heuristic_define(env->def.id, &env->spaces, &def, error)
           : in_python
               ? gt_bridge_define_teacher(name, env->def.id, &env->spaces, &settings, &def, error)
               : define_model(name, env, &def, error));
    gt_teacher *made = NULL;
    gt_status status = gt_teacher_create(&def, &made, error);
    if (status != GT_OK) {
        if (def.destroy) {
            def.destroy(def.context);
        }
        return status;
    }
    made->model = is_heuristic || in_python ? NULL : ((const gt_reader *)def.context)->model;
    status = is_heuristic ? add_heuristics_rules(made, env, error) : GT_OK;
    if (status != GT_OK) {
        gt_teacher_close(made);
        return status;
    }
    *teacher = made;
    return GT_OK;
}
