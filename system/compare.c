/* gt_compare_policies(): opens each variant of the task, has the policies play it, and has the
 * Python package draw the chart. */
#include "base/result.h"
#include "bridge/python.h"
#include "comparison/files.h"
#include "comparison/summary.h"
#include "env/teacher.h"
#include "env/unused_servers.h"
#include "system/players.h"

/* A variant in Gymnasium has processes of its own. So only the first few stay open from their check
 * to their turn, and the others are started twice. */
enum { MAX_WAITING_VARIANTS = 4 };

typedef struct {
    gt_policy_comparison comparison;
    gt_settings settings;
    gt_env *task;                /* without the sweep */
    gt_options *variant_options; /* without what the task's full id holds already */
    gt_env *variants[GT_MAX_VARIANTS];
    bool has_served_variant; /* A swept value may be beyond the native task. */
    json_t *values;
} compare_command;

static gt_status open_variant(compare_command *command, int variant, gt_error *error) {
    gt_text id = {0};
    gt_status status =
        gt_sweep_task_id(&command->comparison.sweep, variant, command->task->def.id, &id, error);
    if (status == GT_OK) {
        status = gt_env_open(id.data, command->variant_options, &command->variants[variant], error);
    }
    gt_text_free(&id);
    return status;
}

static void close_variant(compare_command *command, int variant) {
    gt_env_close(command->variants[variant]);
    command->variants[variant] = NULL;
}

/* The teachers were opened for the task, and so fit only a variant with its spaces. */
static bool has_same_spaces(const gt_spaces *variant, const gt_spaces *task) {
    return variant->observation_count == task->observation_count &&
           variant->action_count == task->action_count &&
           variant->action_start == task->action_start && variant->continuous == task->continuous &&
           variant->has_action_masks == task->has_action_masks &&
           !gt_spaces_need_reorder(task, variant, NULL);
}

/* Many constructors only store a value, which then fails in the first step. */
static gt_status take_one_step(const gt_env *env, int64_t seed, gt_error *error) {
    gt_arena arena = {0};
    gt_vector vector;
    gt_status status = gt_vector_open(&vector, env, 1, &arena, error);
    if (status == GT_OK) {
        vector.seeds[0] = seed;
        status = gt_vector_reset(&vector, error);
    }
    if (status == GT_OK) {
        gt_random random = {0};
        gt_action_sample(&env->spaces, gt_vector_allowed(&vector, 0), &random, vector.actions);
        status = gt_vector_begin_step(&vector, error);
    }
    if (status == GT_OK) {
        status = gt_vector_finish_step(&vector, error);
    }
    gt_vector_close(&vector);
    gt_arena_free(&arena);
    return status;
}

static gt_status check_variant(compare_command *command, int variant, gt_error *error) {
    const gt_policy_comparison *comparison = &command->comparison;
    GT_TRY(open_variant(command, variant, error));
    const gt_env *env = command->variants[variant];
    command->has_served_variant |= strcmp(env->def.backend, "native") != 0;
    if (!has_same_spaces(&env->spaces, &command->task->spaces)) {
        return GT_REFUSE(error,
                         "that changes the observations or the actions of %s; sweep only "
                         "values that keep them",
                         command->task->def.id);
    }
    for (int i = 0; i < comparison->player_count; i++) {
        GT_TRY(gt_player_check(&comparison->players[i], env, error));
    }
    GT_TRY(take_one_step(env, comparison->first_seed, error));
    if (variant >= MAX_WAITING_VARIANTS) {
        close_variant(command, variant);
    }
    return GT_OK;
}

/* The task opened without the swept values, so a failure with them counts as bad input. */
static gt_status refuse_variant(const gt_sweep *sweep, int variant, gt_error *error) {
    json_t *setting = gt_sweep_setting(sweep, variant, -1);
    gt_text where = {0};
    gt_text_add(&where, "--sweep ");
    gt_setting_describe(setting, &where);
    const gt_status status =
        gt_error_at(GT_BAD_INPUT, where.failed ? "--sweep" : where.data, error);
    gt_text_free(&where);
    json_decref(setting);
    return status;
}

static gt_status check_variants(compare_command *command, const gt_options *options,
                                gt_error *error) {
    const gt_sweep *sweep = &command->comparison.sweep;
    gt_monitor *monitor = &command->comparison.monitor;
    GT_TRY(gt_options_copy(options, GT_COMPARE, &command->variant_options, error));
    gt_options_unset(command->variant_options, "env_arg");
    gt_options_unset(command->variant_options, "wrapper");
    gt_options_unset(command->variant_options, "max_episode_steps");
    gt_monitor_begin(monitor, "checking the sweep", "settings", 0, sweep->variant_count);
    for (int variant = 0; variant < sweep->variant_count; variant++) {
        const gt_status status = check_variant(command, variant, error);
        if (status != GT_OK) {
            return status == GT_INTERRUPTED ? status : refuse_variant(sweep, variant, error);
        }
        GT_TRY(gt_monitor_advance(monitor, 1, error));
    }
    return GT_OK;
}

static gt_status play_variants(compare_command *command, gt_error *error) {
    gt_policy_comparison *comparison = &command->comparison;
    GT_TRY(gt_comparison_start(comparison, command->task, error));
    if (comparison->sweep.argument_count == 0) {
        return gt_comparison_play(comparison, 0, command->task, error);
    }
    for (int variant = 0; variant < comparison->sweep.variant_count; variant++) {
        if (!command->variants[variant]) {
            GT_TRY(open_variant(command, variant, error));
        }
        GT_TRY(gt_comparison_play(comparison, variant, command->variants[variant], error));
        close_variant(command, variant);
    }
    return GT_OK;
}

static gt_status play(compare_command *command, gt_error *error) {
    GT_TRY(play_variants(command, error));
    command->values = gt_comparison_finish(&command->comparison, command->task);
    return command->values ? GT_OK : GT_NO_MEMORY(error);
}

/* The figures are worth having without the chart, so a failure to draw it is only a note. */
static gt_status draw_chart(compare_command *command, const char *folder, gt_error *error) {
    const char *const arguments[] = {folder, NULL};
    gt_error reason;
    const gt_status status =
        gt_python_run("report.draw_sweep", arguments, command->settings.listener, &reason);
    if (status == GT_OK) {
        return GT_OK;
    }
    if (status == GT_INTERRUPTED) {
        gt_error_set(error, "%s", reason.message);
        return status;
    }
    gt_error_set(&reason, "the chart was not drawn: %.*s", (int)strcspn(reason.message, "\n"),
                 reason.message);
    json_t *notes = json_object_get(command->values, "notes");
    if (json_array_append_new(notes, gt_json_text(reason.message)) != 0) {
        return GT_NO_MEMORY(error);
    }
    return gt_comparison_save(folder, command->values, error);
}

static gt_status play_into_folder(compare_command *command, const char *folder, gt_error *error) {
    gt_atomic_file episode_file;
    GT_TRY(gt_comparison_folder_open(folder, &episode_file, error));
    command->comparison.episode_file = &episode_file;
    const gt_status status = play(command, error);
    command->comparison.episode_file = NULL;
    GT_TRY(gt_atomic_file_close(&episode_file, status, error));
    GT_TRY(gt_comparison_save(folder, command->values, error));
    return draw_chart(command, folder, error);
}

static gt_unused_reasons find_unused(const compare_command *command, const gt_options *options) {
    bool may_ask_python = command->has_served_variant;
    for (int i = 0; i < command->comparison.player_count; i++) {
        const gt_teacher *teacher = command->comparison.players[i].teacher;
        may_ask_python = may_ask_python || (teacher && !teacher->model);
    }
    gt_unused_reasons unused = {.no_file = !command->settings.output.path, .one_thread = true};
    gt_env_find_unused(command->task, may_ask_python, options, &unused);
    unused.no_server = unused.no_server && !command->has_served_variant;
    return unused;
}

static gt_status run(compare_command *command, const gt_options *options, gt_result **result,
                     gt_error *error) {
    const char *folder = command->settings.output.path;
    if (command->comparison.sweep.argument_count > 0) {
        GT_TRY(check_variants(command, options, error));
    }
    if (folder) {
        GT_TRY(play_into_folder(command, folder, error));
    } else {
        GT_TRY(play(command, error));
    }

    gt_text summary = {0};
    gt_comparison_describe(command->values, &summary);
    gt_result_add_notes(&summary, command->values);
    if (folder) {
        gt_text_add(&summary, "Saved in %s\n", folder);
    } else {
        gt_text_add(&summary, "For a chart and a table of every episode, add -o FOLDER\n");
    }
    GT_TRY(gt_result_create(json_incref(command->values), &summary, result, error));
    const gt_unused_reasons unused = find_unused(command, options);
    return gt_result_note_unused(result, options, GT_COMPARE, &unused, error);
}

gt_status gt_compare_policies(gt_env *env, const gt_compared_policy *policies, int count,
                              const gt_options *options, gt_result **result, gt_error *error) {
    compare_command command = {.task = env};
    gt_policy_comparison *comparison = &command.comparison;
    gt_settings *settings = &command.settings;
    gt_settings_read(settings, GT_COMPARE, options);
    gt_monitor_init(&comparison->monitor, settings->listener);
    comparison->first_seed = settings->seed;
    comparison->episodes = settings->episodes;
    if (settings->output.path) {
        GT_TRY(gt_comparison_folder_check(&settings->output, error));
    }

    gt_opened_players opened = {0};
    gt_status status =
        gt_sweep_parse(&settings->sweep, &comparison->arena, &comparison->sweep, error);
    if (status == GT_OK) {
        status =
            gt_players_open(comparison, policies, count, options, &command.task, &opened, error);
    }
    if (status == GT_OK) {
        status = run(&command, options, result, error);
    }
    for (int variant = 0; variant < comparison->sweep.variant_count; variant++) {
        close_variant(&command, variant);
    }
    json_decref(command.values);
    gt_options_free(command.variant_options);
    gt_players_close(&opened);
    gt_comparison_free(comparison);
    return status;
}
