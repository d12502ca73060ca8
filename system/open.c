/* gt_env_open(): chooses the backend for a Gymnasium id, and names the observations and actions. */
#include "base/files.h"
#include "base/list.h"
#include "bridge/client.h"
#include "config/task_id.h"
#include "env/catalog.h"
#include "env/env.h"
#include "envs/native.h"
#include "envs/tasks.h"

#include <string.h>

/* A resumed run keeps its backend and its feature names. It does not keep its arguments and
 * wrappers: they can run code, so the user must name them again. */
static void restore_from_resumed_run(const gt_options *options, gt_env_settings *settings,
                                     gt_arena *arena) {
    gt_settings run;
    gt_settings_read(&run, GT_TRAIN, options);
    if (!run.output.resume || !run.output.path) {
        return;
    }
    json_t *config = NULL;
    gt_json_load(gt_path_join(run.output.path, "config.json").text, &config, NULL);
    const json_t *stored = json_object_get(config, "settings");
    const char *backend = gt_json_get_text(stored, "backend");
    const char *feature_names = gt_json_get_text(stored, "feature_names");
    if (settings->backend == GT_BACKEND_AUTO && strcmp(backend, "gym") == 0) {
        settings->backend = GT_BACKEND_GYM;
    }
    /* A run that learnt natively has Gymnasium's version only if it was to be scored there. */
    const bool used_gymnasium = *gt_json_get_text(json_object_get(config, "versions"), "env");
    if (settings->backend == GT_BACKEND_AUTO && strcmp(backend, "native") == 0 && !used_gymnasium) {
        settings->backend = GT_BACKEND_NATIVE;
    }
    if (!settings->feature_names && *feature_names) {
        settings->feature_names = gt_arena_copy(arena, feature_names);
    }
    json_decref(config);
}

/* Refuses `id` unless its task has a native implementation that takes all its arguments. */
static gt_status find_native_task(const char *id, gt_instruction_set instruction_set,
                                  const gt_task **task, gt_task_arguments *arguments,
                                  gt_error *error) {
    if (strchr(id, '@')) {
        return GT_REFUSE(error,
                         "native tasks take no wrapper; leave out --wrapper, or use --backend gym");
    }
    const gt_task *found = gt_task_find(id, instruction_set);
    if (!found || !found->step) {
        return gt_task_refuse_native(id, error);
    }
    GT_TRY(gt_task_arguments_read(found, id, arguments, error));
    *task = found;
    return GT_OK;
}

/* The sizes must match too, since a server may offer something else under a well-known id. */
static void apply_catalog_names(gt_env_def *def) {
    for (int index = 0; gt_catalog_at(index); index++) {
        const gt_known_task *task = gt_catalog_at(index);
        const gt_spaces *known = &task->spaces;
        if (!gt_task_id_is(def->id, task->id) ||
            known->observation_count != def->observation_count) {
            continue;
        }
        def->observation_names = known->observation_names;
        if (known->action_count == def->action_count && known->continuous == def->continuous) {
            def->action_names = known->action_names;
        }
    }
}

static gt_status apply_feature_names(const char *list, gt_env_def *def, gt_arena *arena,
                                     gt_error *error) {
    gt_list names;
    if (gt_list_parse(list, "name", arena, &names, NULL) != GT_OK ||
        names.count != def->observation_count) {
        return GT_REFUSE(
            error,
            "--feature-names must list %d different names, one for each number that %s observes",
            def->observation_count, def->id);
    }
    def->observation_names = names.items;
    return GT_OK;
}

/* Takes over `def`, even on failure. */
static gt_status create_named_env(gt_env_def *def, const gt_env_settings *settings, gt_env **env,
                                  gt_error *error) {
    gt_arena arena = {0};
    gt_status status = GT_OK;
    apply_catalog_names(def);
    if (settings->feature_names) {
        status = apply_feature_names(settings->feature_names, def, &arena, error);
    }
    if (status == GT_OK) {
        status = gt_env_create(def, env, error);
    }
    if (status == GT_OK) {
        (*env)->spaces.has_default_names = !settings->feature_names;
    } else {
        def->destroy(def->context);
    }
    gt_arena_free(&arena);
    return status;
}

static gt_status open_in_gymnasium(const char *id, const gt_settings *settings, gt_env **env,
                                   gt_error *error) {
    gt_env_def def = {0};
    GT_TRY(gt_bridge_define(id, &settings->bridge, settings->listener, &def, error));
    return create_named_env(&def, &settings->env, env, error);
}

/* Gives Gymnasium's environment with `native` as its approximation, or else `native` with a note.
 * It takes over `native`, even on failure. */
static gt_status pair_with_gymnasium(gt_env *native, const gt_settings *settings, gt_env **env,
                                     gt_error *error) {
    gt_error reason;
    const gt_status status = open_in_gymnasium(native->def.id, settings, env, &reason);
    if (status == GT_OK) {
        (*env)->approximation = native;
        native->real = *env;
        return GT_OK;
    }
    if (status == GT_INTERRUPTED) {
        gt_env_close(native);
        gt_error_set(error, "%s", reason.message);
        return status;
    }
    native->note =
        gt_arena_format(&native->arena,
                        "the scores come from the native approximation of %s, because "
                        "Gymnasium's could not be started: %.*s\n",
                        native->def.id, (int)strcspn(reason.message, "\n"), reason.message);
    if (!native->note) {
        gt_env_close(native);
        return GT_NO_MEMORY(error);
    }
    *env = native;
    return GT_OK;
}

/* The native implementation is the default, wherever there is one. */
static gt_status open_full_id(const char *id, const gt_settings *settings, bool needs_only_spaces,
                              gt_env **env, gt_error *error) {
    const int backend = settings->env.backend;
    gt_instruction_set instruction_set = GT_BASELINE;
    GT_TRY(gt_instruction_set_choose(&instruction_set, error));
    if (backend == GT_BACKEND_NATIVE && settings->bridge.connect) {
        return GT_REFUSE(error, "--backend native uses no server; leave it or --connect out");
    }
    const gt_task *task = NULL;
    gt_task_arguments arguments;
    if (backend == GT_BACKEND_NATIVE) {
        GT_TRY(find_native_task(id, instruction_set, &task, &arguments, error));
    } else if (backend == GT_BACKEND_AUTO) {
        (void)find_native_task(id, instruction_set, &task, &arguments, NULL);
    }
    if (settings->bridge.connect || !task) {
        return open_in_gymnasium(id, settings, env, error);
    }

    gt_env_def def = {0};
    gt_env *native = NULL;
    GT_TRY(gt_native_define(task, id, &arguments, gt_catalog_find(task->id), &def, error));
    GT_TRY(create_named_env(&def, &settings->env, &native, error));
    if (task->is_approximate && backend == GT_BACKEND_AUTO && !needs_only_spaces) {
        return pair_with_gymnasium(native, settings, env, error);
    }
    *env = native;
    return GT_OK;
}

gt_status gt_env_open(const char *id, const gt_options *options, gt_env **env, gt_error *error) {
    gt_settings settings;
    gt_arena arena = {0};
    gt_settings_read(&settings, GT_EVAL, options);
    restore_from_resumed_run(options, &settings.env, &arena);
    /* A proof needs only the spaces, which even an approximate task has exactly. */
    const bool needs_only_spaces = gt_options_are_for(options, GT_VERIFY);

    gt_text full_id = {0};
    gt_status status = gt_task_id_build(id, &settings.env, &full_id, error);
    if (status == GT_OK) {
        status = open_full_id(full_id.data, &settings, needs_only_spaces, env, error);
    }
    gt_arena_free(&arena);
    gt_text_free(&full_id);
    return status;
}
