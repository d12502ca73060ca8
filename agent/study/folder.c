#include "study/folder.h"

#include "base/files.h"
#include "base/memory_names.h"
#include "config/digest.h"
#include "config/stored_version.h"
#include "train/run.h"

#include <string.h>

static const char FORMAT[] = "glasstree-study";

/* All that a study puts in its folder. result.json marks it as finished, so it is moved first. */
static const char *const ENTRIES[] = {"result.json", "runs.csv", "groups.csv", "runs",
                                      "study.json"};

/* The subfolder in which an old study is set aside. */
static const char BACKUP_FOLDER[] = "replaced";

static bool has_entry(const char *folder, const char *name) {
    return gt_path_exists(gt_path_join(folder, name).text);
}

static gt_status move_study(const char *from, const char *to, gt_error *error) {
    return gt_entries_move(ENTRIES, GT_COUNT(ENTRIES), from, to, error);
}

static gt_status remove_study(const char *folder, gt_error *error) {
    return move_study(folder, NULL, error);
}

static gt_job_files inputs_of(const gt_grid *grid) {
    return (gt_job_files){
        .options = grid->options,
        .command = grid->command,
        .subject = grid->subject,
        .path = gt_options_get(grid->options, "init"),
    };
}

static gt_status restore_subject(gt_grid *grid, const json_t *file, gt_error *error) {
    const char *command = gt_json_get_text(file, "command");
    const char *subject = gt_json_get_text(file, "subject");
    const gt_word given_command = gt_choice_word(GT_COMMANDS, (int)grid->command);
    const bool is_same_subject = !grid->subject || strcmp(subject, grid->subject) == 0 ||
                                 gt_is_memory_file(grid->subject, subject);
    if (strcmp(command, given_command.text) != 0 || !is_same_subject) {
        return GT_REFUSE(error, "it holds a study of %s %s; choose another -o", command, subject);
    }
    if (!grid->subject && *subject) {
        grid->subject = gt_arena_copy(&grid->arena, subject);
    }
    return GT_OK;
}

static gt_status restore_study(gt_grid *grid, const json_t *file, gt_stored_study *stored,
                               gt_error *error) {
    GT_TRY(gt_json_check_format(file, FORMAT, GT_NEWEST_OPTIONS_VERSION, error));
    GT_TRY(restore_subject(grid, file, error));
    GT_TRY(gt_options_restore_given(grid->options, json_object_get(file, "options"), error));
    const json_t *versions = json_object_get(file, "versions");
    *stored = (gt_stored_study){
        .is_resumed = true,
        .seeds = gt_arena_copy(&grid->arena, gt_json_get_text(file, "seeds")),
        .first_version = gt_arena_copy(&grid->arena, gt_json_get_text(versions, "glasstree")),
        .first_kernel = gt_arena_copy(&grid->arena, gt_json_get_text(versions, "kernel")),
    };
    GT_TRY(gt_arena_check(&grid->arena, error));
    const gt_job_files inputs = inputs_of(grid);
    return gt_digests_check(file, &inputs, error);
}

gt_status gt_study_folder_read(gt_grid *grid, gt_stored_study *stored, gt_error *error) {
    const char *folder = grid->output->path;
    const gt_kernel *kernel = NULL;
    GT_TRY(gt_kernel_choose(&kernel, error));
    *stored = (gt_stored_study){.first_version = GT_VERSION, .first_kernel = kernel->name};
    if (!folder) {
        return GT_OK;
    }
    if (!has_entry(folder, "study.json")) {
        const bool has_runs = has_entry(folder, "config.json") || has_entry(folder, "runs");
        /* Another shard may have begun the study since the first look, so this looks again. */
        if (has_runs && !has_entry(folder, "study.json")) {
            return GT_REFUSE(error, "%s holds runs, but no study; choose another -o", folder);
        }
        return GT_OK;
    }
    if (!grid->output->resume && !grid->settings->shard) {
        if (!grid->output->force) {
            const bool is_finished = has_entry(folder, "result.json");
            return GT_REFUSE(error,
                             "%s already holds a study%s with --resume, replace it with --force, "
                             "or choose another -o",
                             folder,
                             is_finished ? ", which is finished; add seeds" : "; finish it");
        }
        return GT_OK;
    }
    json_t *file = NULL;
    GT_TRY(gt_json_load(gt_path_join(folder, "study.json").text, &file, error));
    const gt_status status = restore_study(grid, file, stored, error);
    json_decref(file);
    return gt_error_at(status, folder, error);
}

static bool has_all_results(const gt_grid *grid) {
    for (int index = 0; index < gt_grid_run_count(grid); index++) {
        if (!grid->runs[index].result) {
            return false;
        }
    }
    return true;
}

/* Only a run's servers know the modules of its task and teacher, so its config.json has them. */
static gt_status check_sources_of_runs(const gt_grid *grid, gt_error *error) {
    for (int index = 0; index < gt_grid_run_count(grid); index++) {
        json_t *config = NULL;
        gt_json_load(gt_path_join(grid->runs[index].folder, "config.json").text, &config, NULL);
        const gt_status status = gt_digests_check_source_files(config, error);
        json_decref(config);
        GT_TRY(gt_error_at(status, grid->output->path, error));
    }
    return GT_OK;
}

static gt_status write_study_file(const gt_grid *grid, const char *path,
                                  const gt_stored_study *stored, gt_error *error) {
    const gt_word command = gt_choice_word(GT_COMMANDS, (int)grid->command);
    const gt_job_files inputs = inputs_of(grid);
    json_t *subject = gt_json_text(grid->subject ? grid->subject : "");
    json_t *file = json_pack("{ss si ss so ss s{ss ss} so}", "format", FORMAT, "version",
                             gt_options_stored_version(grid->options), "command", command.text,
                             "subject", subject, "seeds", grid->settings->seeds, "versions",
                             "glasstree", stored->first_version, "kernel", stored->first_kernel,
                             "options", gt_options_given(grid->options, false));
    file = gt_json_merge(file, gt_digests_take(&inputs));
    gt_json_name_memory_files(file);
    const gt_status status = gt_json_save(path, file, GT_DOUBLE_DIGITS, error);
    json_decref(file);
    return status;
}

gt_status gt_study_folder_begin(gt_grid *grid, const gt_stored_study *stored, gt_error *error) {
    const char *folder = grid->output->path;
    if (!folder) {
        return GT_OK;
    }
    const gt_path study_file = gt_path_join(folder, "study.json");
    if (stored->is_resumed) {
        GT_TRY(check_sources_of_runs(grid, error));
    }
    GT_TRY(gt_folder_make(folder, error));
    GT_TRY(gt_path_probe(study_file.text, error));
    if (grid->output->force) {
        const gt_path backup = gt_path_join(folder, BACKUP_FOLDER);
        GT_TRY(remove_study(backup.text, error));
        GT_TRY(move_study(folder, backup.text, error));
    }
    gt_grid_read_outcomes(grid);
    if (!has_all_results(grid)) {
        remove(gt_path_join(folder, "result.json").text);
    }
    GT_TRY(write_study_file(grid, study_file.text, stored, error));
    if (!stored->is_resumed) {
        remove(gt_path_join(folder, GT_RESERVATION_FILE).text);
    }
    return GT_OK;
}

gt_status gt_study_folder_commit(const char *folder, gt_error *error) {
    if (!folder) {
        return GT_OK;
    }
    const gt_path backup = gt_path_join(folder, BACKUP_FOLDER);
    GT_TRY(remove_study(backup.text, error));
    remove(backup.text);
    return GT_OK;
}

gt_status gt_study_folder_roll_back(const char *folder, gt_error *error) {
    if (!folder) {
        return GT_OK;
    }
    const gt_path backup = gt_path_join(folder, BACKUP_FOLDER);
    GT_TRY(remove_study(folder, error));
    GT_TRY(move_study(backup.text, folder, error));
    remove(backup.text);
    return GT_OK;
}
