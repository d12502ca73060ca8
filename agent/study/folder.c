/* A study's folder: what it was started with, and how a new study takes an old one's place. */
#include "study/grid.h"

#include "base/files.h"
#include "config/digest.h"
#include "config/option_table.h"

#include <string.h>

static const char FORMAT[] = "glasstree-study";
enum { VERSION = 1 };
/* result.json goes first: it marks a study as finished. */
static const char *const ENTRIES[] = {"result.json", "runs.csv", "groups.csv", "runs",
                                      "study.json"};
static const char REPLACED[] = "replaced";

static void digest_inputs(gt_grid *grid) {
    grid->inputs = gt_digest_inputs(grid->options, grid->command, grid->subject,
                                    gt_options_get(grid->options, "init"), NULL);
}

/* Sets the stored options that are not set. Only the seeds may differ, so that a study can grow. */
static gt_status restore(gt_grid *grid, const json_t *stored, gt_error *error) {
    GT_TRY(gt_json_check_format(stored, FORMAT, VERSION, error));
    const char *subject = gt_json_get_text(stored, "subject");
    if (strcmp(gt_json_get_text(stored, "command"),
               gt_choice_word(GT_COMMANDS, (int)grid->command).text) != 0 ||
        (grid->subject && strcmp(subject, grid->subject) != 0)) {
        return GT_REFUSE(error, "it holds a study of %s %s; choose another -o",
                         gt_json_get_text(stored, "command"), subject);
    }
    grid->subject = *subject ? gt_arena_copy(&grid->arena, subject) : NULL;
    const json_t *options = json_object_get(stored, "options");
    for (int row = 0; row < gt_option_count; row++) {
        const char *name = gt_option_table[row].info.name;
        const char *given = gt_options_get(grid->options, name);
        const char *kept = gt_json_get_text(options, name);
        if (given && !(gt_option_table[row].commands & GT_INCIDENTAL) &&
            strcmp(name, "seeds") != 0 && gt_options_has_row(grid->options, row) &&
            strcmp(given, kept) != 0) {
            return GT_REFUSE(error,
                             "the option %s is \"%s\", but the study was started with%s%s; "
                             "leave it out, or choose another -o",
                             name, given, *kept ? " " : "out it", kept);
        }
        GT_TRY(!given && *kept ? gt_options_set(grid->options, name, kept, error) : GT_OK);
    }
    digest_inputs(grid);
    return gt_digest_check(grid->inputs, gt_json_get_text(stored, "inputs"), error);
}

gt_status gt_grid_recall(gt_grid *grid, const char **seeds, gt_error *error) {
    const gt_settings *settings = &grid->settings;
    const gt_path path = gt_path_join(settings->output.path, "study.json");
    if (!gt_path_exists(path.text)) {
        const bool used = gt_path_exists(gt_path_join(settings->output.path, "config.json").text) ||
                          gt_path_exists(gt_path_join(settings->output.path, "runs").text);
        grid->fresh = true;
        /* Another shard may have begun since the first look. */
        return used && !gt_path_exists(path.text)
                   ? GT_REFUSE(error, "%s holds runs, but no study; choose another -o",
                               settings->output.path)
                   : GT_OK;
    }
    if (!settings->output.resume && !settings->study.shard) {
        grid->fresh = true;
        return settings->output.force
                   ? GT_OK
                   : GT_REFUSE(error,
                               "%s already holds a study; finish it with --resume, replace it with "
                               "--force, or choose another -o",
                               settings->output.path);
    }
    json_t *stored = NULL;
    GT_TRY(gt_json_load(path.text, &stored, error));
    const gt_status status = restore(grid, stored, error);
    *seeds = gt_arena_copy(&grid->arena, gt_json_get_text(stored, "seeds"));
    json_decref(stored);
    return gt_error_at(status, settings->output.path, error);
}

static gt_status move_entries(const char *from, const char *to, gt_error *error) {
    return gt_entries_move(ENTRIES, GT_COUNT(ENTRIES), from, to, error);
}

gt_status gt_grid_claim(gt_grid *grid, gt_error *error) {
    const char *folder = grid->settings.output.path;
    const gt_path replaced = gt_path_join(folder, REPLACED);
    GT_TRY(gt_folder_make(folder, error));
    GT_TRY(gt_path_probe(gt_path_join(folder, "study.json").text, error));
    if (grid->settings.output.force) {
        GT_TRY(move_entries(replaced.text, NULL, error));
        GT_TRY(move_entries(folder, replaced.text, error));
    }
    for (int index = 0; index < grid->group_count * grid->seed_count; index++) {
        gt_member_look(grid, &grid->members[index]);
        if (!grid->members[index].result) {
            remove(gt_path_join(folder, "result.json").text);
        }
    }
    if (grid->fresh) {
        digest_inputs(grid);
    }
    json_t *stored = json_pack("{ss si ss so ss ss so}", "format", FORMAT, "version", VERSION,
                               "command", gt_choice_word(GT_COMMANDS, (int)grid->command).text,
                               "subject", gt_json_text(grid->subject ? grid->subject : ""), "seeds",
                               grid->settings.study.seeds, "inputs", grid->inputs.text, "options",
                               gt_options_given(grid->options, false));
    const gt_status status =
        gt_json_save(gt_path_join(folder, "study.json").text, stored, GT_DOUBLE_DIGITS, error);
    json_decref(stored);
    return status;
}

gt_status gt_grid_settle(const gt_grid *grid, bool keep, gt_error *error) {
    const gt_path replaced = gt_path_join(grid->settings.output.path, REPLACED);
    GT_TRY(move_entries(keep ? replaced.text : grid->settings.output.path, NULL, error));
    GT_TRY(move_entries(replaced.text, grid->settings.output.path, error));
    remove(replaced.text);
    return GT_OK;
}
