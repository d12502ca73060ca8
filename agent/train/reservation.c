/* gt_reserve_folder(): pending.json holds the options that a command was given, from its first
 * moment until its run or study has taken the folder. */
#include <glasstree/train.h>

#include "base/memory_names.h"
#include "config/option_value.h"
#include "train/run.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char FORMAT[] = "glasstree-pending";
enum { VERSION = 1 };

/* These can run code, so a file never sets them: the user must name them again. */
static const char CODE_OPTIONS[] = "env|env_arg|wrapper|teacher|vecnormalize";

struct gt_reservation {
    gt_path folder, file;
    bool is_written;
    int new_folders; /* how many of the folder and its parents it has made */
    json_t *earlier; /* what the file held before, or NULL */
    gt_text note;
};

static gt_word command_name(const gt_options *options) {
    const gt_word command = gt_choice_word(GT_COMMANDS, (int)gt_options_command(options));
    gt_word name;
    gt_format(name.text, sizeof name.text, "%s%s",
              gt_options_are_for_study(options) ? "study " : "", command.text);
    return name;
}

static bool was_forced(const json_t *pending) {
    return json_is_true(json_object_get(pending, "force"));
}

static gt_status check_command(const json_t *pending, const char *subject,
                               const gt_options *options, gt_error *error) {
    GT_TRY(gt_json_check_format(pending, FORMAT, VERSION, error));
    const char *command = gt_json_get_text(pending, "command");
    const char *stored = gt_json_get_text(pending, "subject");
    const bool is_same_subject =
        !subject || !*stored || strcmp(subject, stored) == 0 || gt_is_memory_file(subject, stored);
    if (strcmp(command, command_name(options).text) != 0 || !is_same_subject) {
        return GT_REFUSE(error, "it was started as %s %s; ask for that, or choose another -o",
                         command, stored);
    }
    return GT_OK;
}

/* Makes the options those of the command that was stopped. */
static gt_status restore(const json_t *pending, const char *subject, gt_options *options,
                         gt_error *error) {
    GT_TRY(check_command(pending, subject, options, error));
    json_t *stored = json_object_get(pending, "options");
    const char *name = NULL;
    const json_t *value = NULL;
    json_object_foreach (stored, name, value) {
        const char *text = gt_json_get_text(stored, name);
        const bool was_in_memory =
            strcmp(text, name) == 0 && gt_choice_index("data|demos|folds|init|teacher", name) >= 0;
        if ((was_in_memory || gt_choice_index(CODE_OPTIONS, name) >= 0) &&
            !gt_options_get(options, name)) {
            return GT_REFUSE(error, "it was started with --%s %s; name that again",
                             gt_option_spell(name, '-').text, text);
        }
    }
    GT_TRY(gt_options_restore_given(options, stored, error));
    if (!was_forced(pending)) {
        return GT_OK;
    }
    gt_options_unset(options, "resume"); /* The run in the folder is the one to replace. */
    return gt_options_set(options, "force", "on", error);
}

static gt_path parent_of(gt_path path) {
    gt_path parent;
    gt_format(parent.text, sizeof parent.text, "%s", dirname(path.text));
    return parent;
}

static int count_missing_folders(gt_path folder) {
    int count = 0;
    while (!gt_path_exists(folder.text) && strcmp(folder.text, parent_of(folder).text) != 0) {
        folder = parent_of(folder);
        count++;
    }
    return count;
}

static gt_status write_file(gt_reservation *reservation, const char *subject,
                            const gt_options *options, bool force, gt_error *error) {
    reservation->new_folders = count_missing_folders(reservation->folder);
    GT_TRY(gt_folder_make(reservation->folder.text, error));
    const char *const names[] = {GT_RESERVATION_FILE};
    gt_atomic_files_sweep(reservation->folder.text, names, GT_COUNT(names));
    json_t *pending =
        json_pack("{ss si ss so sb so}", "format", FORMAT, "version", VERSION, "command",
                  command_name(options).text, "subject", gt_json_text(subject), "force", force,
                  "options", gt_options_given(options, false));
    gt_json_name_memory_files(pending);
    const gt_status status = gt_json_save(reservation->file.text, pending, GT_DOUBLE_DIGITS, error);
    json_decref(pending);
    reservation->is_written = status == GT_OK;
    return status;
}

static gt_status reserve(gt_reservation *reservation, const char *subject, gt_options *options,
                         const gt_output_settings *output, gt_error *error) {
    const char *folder = output->path;
    const char *file = reservation->file.text;
    const bool holds_run = gt_path_exists(gt_path_join(folder, "config.json").text) ||
                           gt_path_exists(gt_path_join(folder, "study.json").text);
    if (gt_path_exists(file)) {
        gt_json_load(file, &reservation->earlier, NULL);
        if (strcmp(gt_json_get_text(reservation->earlier, "format"), FORMAT) != 0) {
            if (!holds_run && !output->force) {
                return GT_REFUSE(error,
                                 "%s is not glasstree's own; replace it with --force, or choose "
                                 "another -o",
                                 file);
            }
        } else if (holds_run && !was_forced(reservation->earlier)) {
            unlink(file); /* It was killed just as its run began. */
        } else if (output->resume) {
            return gt_error_at(restore(reservation->earlier, subject, options, error), folder,
                               error);
        }
    }
    if (holds_run && !output->force) {
        return GT_OK;
    }
    if (output->resume) {
        gt_text_add(&reservation->note,
                    "found nothing to resume in %s, so it starts anew, with the options that were "
                    "given now and the defaults for all others",
                    folder);
    }
    return write_file(reservation, subject, options, output->force, error);
}

gt_status gt_reserve_folder(const char *subject, gt_options *options, gt_reservation **reservation,
                            gt_error *error) {
    *reservation = NULL;
    gt_settings settings;
    gt_settings_read(&settings, GT_STUDY, options);
    const gt_output_settings *output = &settings.output;
    /* Shards share their folder, and each gets the whole command. The others are refused later. */
    if (!output->path || settings.study.shard || (output->resume && output->force) ||
        gt_run_is_busy(output->path)) {
        return GT_OK;
    }
    gt_reservation *created = calloc(1, sizeof *created);
    if (!created) {
        return GT_NO_MEMORY(error);
    }
    *reservation = created;
    gt_format(created->folder.text, sizeof created->folder.text, "%s", output->path);
    created->file = gt_path_join(output->path, GT_RESERVATION_FILE);
    return reserve(created, subject, options, output, error);
}

const char *gt_reservation_note(const gt_reservation *reservation) {
    return reservation ? reservation->note.data : NULL;
}

static void withdraw(const gt_reservation *reservation) {
    const char *file = reservation->file.text;
    if (reservation->is_written && gt_path_exists(file)) {
        if (reservation->earlier) {
            gt_json_save(file, reservation->earlier, GT_DOUBLE_DIGITS, NULL);
        } else {
            unlink(file);
        }
    }
    gt_path folder = reservation->folder;
    for (int i = 0; i < reservation->new_folders && rmdir(folder.text) == 0; i++) {
        folder = parent_of(folder);
    }
}

void gt_reservation_end(gt_reservation *reservation, bool was_interrupted) {
    if (!reservation) {
        return;
    }
    if (!was_interrupted) {
        withdraw(reservation);
    }
    json_decref(reservation->earlier);
    gt_text_free(&reservation->note);
    free(reservation);
}
