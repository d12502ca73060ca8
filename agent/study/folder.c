#include "study/folder.h"

#include "base/files.h"
#include "config/digest.h"
#include "config/option_table.h"

#include <string.h>

static const char FORMAT[] = "glasstree-study";
enum { VERSION = 1 };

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

static gt_word digest_inputs(const gt_grid *grid) {
    return gt_digest_inputs(grid->options, grid->command, grid->subject,
                            gt_options_get(grid->options, "init"), NULL);
}

static gt_status restore_subject(gt_grid *grid, const json_t *file, gt_error *error) {
    const char *command = gt_json_get_text(file, "command");
    const char *subject = gt_json_get_text(file, "subject");
    const gt_word given_command = gt_choice_word(GT_COMMANDS, (int)grid->command);
    if (strcmp(command, given_command.text) != 0 ||
        (grid->subject && strcmp(subject, grid->subject) != 0)) {
        return GT_REFUSE(error, "it holds a study of %s %s; choose another -o", command, subject);
    }
    grid->subject = *subject ? gt_arena_copy(&grid->arena, subject) : NULL;
    return GT_OK;
}

/* An option that is not given takes its stored value. One that is given must match it, unless it
 * has no effect on the results, or is the seeds, which may grow. */
static gt_status restore_options(gt_options *options, const json_t *stored_options,
                                 gt_error *error) {
    for (int row = 0; row < gt_option_count; row++) {
        const char *name = gt_option_table[row].info.name;
        const char *given = gt_options_get(options, name);
        const char *stored = gt_json_get_text(stored_options, name);
        if (!given) {
            if (*stored) {
                GT_TRY(gt_options_set(options, name, stored, error));
            }
            continue;
        }
        const bool may_differ =
            (gt_option_table[row].commands & GT_INCIDENTAL) != 0 || strcmp(name, "seeds") == 0;
        if (!may_differ && gt_options_has_row(options, row) && strcmp(given, stored) != 0) {
            return GT_REFUSE(error,
                             "the option %s is \"%s\", but the study was started with%s%s; "
                             "leave it out, or choose another -o",
                             name, given, *stored ? " " : "out it", stored);
        }
    }
    return GT_OK;
}

static gt_status restore_study(gt_grid *grid, const json_t *file, gt_stored_study *stored,
                               gt_error *error) {
    GT_TRY(gt_json_check_format(file, FORMAT, VERSION, error));
    GT_TRY(restore_subject(grid, file, error));
    GT_TRY(restore_options(grid->options, json_object_get(file, "options"), error));
    *stored = (gt_stored_study){
        .is_resumed = true,
        .seeds = gt_arena_copy(&grid->arena, gt_json_get_text(file, "seeds")),
        .inputs_digest = digest_inputs(grid),
    };
    return gt_digest_check(stored->inputs_digest, gt_json_get_text(file, "inputs"), error);
}

gt_status gt_study_folder_read(gt_grid *grid, gt_stored_study *stored, gt_error *error) {
    const char *folder = grid->output->path;
    *stored = (gt_stored_study){.is_resumed = false};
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
            return GT_REFUSE(error,
                             "%s already holds a study; finish it with --resume, replace it with "
                             "--force, or choose another -o",
                             folder);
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

static gt_status write_study_file(const gt_grid *grid, const char *path, gt_word inputs_digest,
                                  gt_error *error) {
    const gt_word command = gt_choice_word(GT_COMMANDS, (int)grid->command);
    json_t *subject = gt_json_text(grid->subject ? grid->subject : "");
    json_t *file =
        json_pack("{ss si ss so ss ss so}", "format", FORMAT, "version", VERSION, "command",
                  command.text, "subject", subject, "seeds", grid->settings->seeds, "inputs",
                  inputs_digest.text, "options", gt_options_given(grid->options, false));
    const gt_status status = gt_json_save(path, file, GT_DOUBLE_DIGITS, error);
    json_decref(file);
    return status;
}

gt_status gt_study_folder_begin(gt_grid *grid, const gt_stored_study *stored, gt_error *error) {
    const char *folder = grid->output->path;
    const gt_path study_file = gt_path_join(folder, "study.json");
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
    const gt_word digest = stored->is_resumed ? stored->inputs_digest : digest_inputs(grid);
    return write_study_file(grid, study_file.text, digest, error);
}

gt_status gt_study_folder_commit(const char *folder, gt_error *error) {
    const gt_path backup = gt_path_join(folder, BACKUP_FOLDER);
    GT_TRY(remove_study(backup.text, error));
    remove(backup.text);
    return GT_OK;
}

gt_status gt_study_folder_roll_back(const char *folder, gt_error *error) {
    const gt_path backup = gt_path_join(folder, BACKUP_FOLDER);
    GT_TRY(remove_study(folder, error));
    GT_TRY(move_study(backup.text, folder, error));
    remove(backup.text);
    return GT_OK;
}
