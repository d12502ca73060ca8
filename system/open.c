/* From a Gymnasium id to its backend and its names. */
#include "base/files.h"
#include "base/list.h"
#include "bridge/client.h"
#include "config/task_id.h"
#include "env/catalog.h"
#include "env/env.h"
#include "envs/task.h"

#include <string.h>

static gt_status define(const char *id, const gt_settings *settings, gt_env_def *def,
                        gt_error *error) {
    const gt_task *task = strchr(id, '?') ? NULL : gt_task_find(id);
    bool has_native = task && task->step;
    if (settings->env.backend == GT_BACKEND_NATIVE && settings->bridge.connect) {
        return GT_REFUSE(error, "--backend native uses no server; leave it or --connect out");
    }
    if (settings->env.backend == GT_BACKEND_NATIVE && !has_native) {
        return gt_native_refuse(id, error);
    }
    if (settings->env.backend == GT_BACKEND_GYM || settings->bridge.connect || !has_native) {
        return gt_bridge_define(id, settings, def, error);
    }
    gt_native_define(task, def);
    return GT_OK;
}

/* A run that is resumed keeps its backend and its names. Its arguments and wrappers can run code,
 * so the user must name those again. */
static void recall_run(const gt_options *options, gt_settings *settings, gt_arena *arena) {
    gt_settings run;
    json_t *config = NULL;
    gt_settings_read(&run, GT_TRAIN, options);
    if (run.output.resume && run.output.path) {
        gt_json_load(gt_path_join(run.output.path, "config.json").text, &config, NULL);
    }
    const json_t *stored = json_object_get(config, "settings");
    const char *names = gt_json_get_text(stored, "feature_names");
    if (settings->env.backend == GT_BACKEND_AUTO &&
        strcmp(gt_json_get_text(stored, "backend"), "gym") == 0) {
        settings->env.backend = GT_BACKEND_GYM;
    }
    if (!settings->env.feature_names && *names) {
        settings->env.feature_names = gt_arena_copy(arena, names);
    }
    json_decref(config);
}

/* A server may offer something else under a known id. */
static void name_known(gt_env_def *def) {
    for (int index = 0; gt_catalog_at(index); index++) {
        const gt_spaces *known = &gt_catalog_at(index)->spaces;
        if (gt_task_id_is(def->id, gt_catalog_at(index)->id) &&
            known->observation_count == def->observation_count) {
            def->observation_names = known->observation_names;
            def->action_names =
                known->action_count == def->action_count && known->continuous == def->continuous
                    ? known->action_names
                    : def->action_names;
        }
    }
}

static gt_status name_as_given(const char *list, gt_env_def *def, gt_arena *arena,
                               gt_error *error) {
    gt_list given;
    if (gt_list_parse(list, "name", arena, &given, NULL) != GT_OK ||
        given.count != def->observation_count) {
        return GT_REFUSE(
            error,
            "--feature-names must list %d different names, one for each number that %s observes",
            def->observation_count, def->id);
    }
    def->observation_names = given.items;
    return GT_OK;
}

gt_status gt_env_open(const char *id, const gt_options *options, gt_env **env, gt_error *error) {
    gt_settings settings;
    gt_text full = {0};
    gt_arena arena = {0};
    gt_settings_read(&settings, GT_EVAL, options);
    recall_run(options, &settings, &arena);
    gt_status status = gt_task_id_build(id, &settings.env, &full, error);
    gt_env_def def = {.id = full.data};
    status = status == GT_OK ? define(full.data, &settings, &def, error) : status;
    if (status == GT_OK) {
        name_known(&def);
        status = settings.env.feature_names
                     ? name_as_given(settings.env.feature_names, &def, &arena, error)
                     : GT_OK;
        status = status == GT_OK ? gt_env_create(&def, env, error) : status;
        if (status == GT_OK) {
            (*env)->spaces.stock_names = !settings.env.feature_names;
        } else if (def.destroy) {
            def.destroy(def.context);
        }
    }
    gt_arena_free(&arena);
    gt_text_free(&full);
    return status;
}
