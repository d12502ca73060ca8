/* From a Gymnasium id to its backend and its names. */
#include "base/catalog.h"
#include "base/files.h"
#include "bridge/client.h"
#include "envs/task.h"

#include <string.h>

static const gt_task *const TASKS[] = {&gt_cartpole,
                                       &gt_mountain_car,
                                       &gt_acrobot,
                                       &gt_pendulum,
                                       &gt_mountain_car_continuous,
                                       &gt_lunar_lander,
                                       &gt_lunar_lander_continuous};

const gt_task *gt_task_find(const char *id) {
    for (int i = 0; i < GT_COUNT(TASKS); i++) {
        if (strcmp(TASKS[i]->id, id) == 0) {
            return TASKS[i];
        }
    }
    return NULL;
}

static gt_status refuse_native(const char *id, gt_error *error) {
    char ids[256] = "";
    for (int i = 0; i < GT_COUNT(TASKS); i++) {
        size_t used = strlen(ids);
        if (TASKS[i]->step) {
            gt_format(ids + used, sizeof ids - used, "%s%s", used ? ", " : "", TASKS[i]->id);
        }
    }
    return GT_REFUSE(error, "%s has no native version; use --backend gym, or one of %s", id, ids);
}

static gt_status define(const char *id, const gt_settings *settings, gt_env_def *def,
                        gt_error *error) {
    const gt_task *task = gt_task_find(id);
    bool has_native = task && task->step;
    if (settings->backend == GT_BACKEND_NATIVE && settings->connect) {
        return GT_REFUSE(error, "--backend native uses no server; leave it or --connect out");
    }
    if (settings->backend == GT_BACKEND_NATIVE && !has_native) {
        return refuse_native(id, error);
    }
    if (settings->backend == GT_BACKEND_GYM || settings->connect || !has_native) {
        return gt_bridge_define(id, settings, def, error);
    }
    gt_native_define(task, def);
    return GT_OK;
}

/* Whether the options resume a run that was started in Gymnasium. */
static bool resumes_in_gym(const gt_options *options) {
    gt_settings run;
    json_t *config = NULL;
    gt_settings_read(&run, GT_TRAIN, options);
    if (run.resume && run.out) {
        gt_json_load(gt_path_join(run.out, "config.json").text, &config, NULL);
    }
    bool gym = strcmp(gt_json_get_text(json_object_get(config, "settings"), "backend"), "gym") == 0;
    json_decref(config);
    return gym;
}

gt_status gt_env_open(const char *id, const gt_options *options, gt_env **env, gt_error *error) {
    gt_settings settings;
    gt_env_def def = {.id = id};
    gt_settings_read(&settings, GT_EVAL, options);
    if (settings.backend == GT_BACKEND_AUTO && resumes_in_gym(options)) {
        settings.backend = GT_BACKEND_GYM;
    }
    GT_TRY(define(id, &settings, &def, error));

    /* A server may offer something else under a known id. */
    const gt_spaces *known = gt_catalog_find(def.id);
    if (known && known->observation_count == def.observation_count &&
        known->action_count == def.action_count && known->continuous == def.continuous) {
        def.observation_names = known->observation_names;
        def.action_names = known->action_names;
    }
    gt_status status = gt_env_create(&def, env, error);
    if (status != GT_OK && def.destroy) {
        def.destroy(def.context);
    }
    return status;
}
