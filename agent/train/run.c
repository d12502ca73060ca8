#include "train/run.h"

#include "base/memory_names.h"
#include "config/stored_version.h"
#include "config/unused.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static const char CONFIG_FORMAT[] = "glasstree-config";

/* The folder in which a run that --force replaces waits until the new one has finished. */
static const char REPLACED_FOLDER[] = "replaced";

static const char JOURNAL_FILE[] = "journal.bin";
static const char LOG_FILE[] = "progress.csv";

/* Every file of a run, in the order in which they are removed. result.json goes first, since it
 * marks a run as finished. */
static const char *const RUN_FILES[] = {
    "result.json", "checkpoint.json", "model.json", "soft.json", "rules.py",
    LOG_FILE,      "tradeoff.csv",    "rules.svg",  "folds.csv", "predictions.csv",
    "init.json",   JOURNAL_FILE,      "config.json"};

static bool has_file(const char *folder, const char *name) {
    return gt_path_exists(gt_path_join(folder, name).text);
}

/* The name of the first file of a run that the folder holds, or NULL. */
static const char *find_run_file(const char *folder) {
    for (int i = 0; i < GT_COUNT(RUN_FILES); i++) {
        if (has_file(folder, RUN_FILES[i])) {
            return RUN_FILES[i];
        }
    }
    return NULL;
}

static gt_status refuse_if_used(const gt_run *run, gt_error *error) {
    if (has_file(run->folder, "result.json")) {
        return GT_REFUSE(error,
                         "%s already holds a run, which is finished; replace it with --force, or "
                         "choose another -o",
                         run->folder);
    }
    const char *file = find_run_file(run->folder);
    if (file) {
        return GT_REFUSE(error,
                         "%s already holds a run (%s); finish it with --resume, replace it "
                         "with --force, or choose another -o",
                         run->folder, file);
    }
    return GT_OK;
}

static gt_status take_lock(gt_run *run, gt_error *error) {
    run->lock = open(run->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    /* A file system without locks is no reason to refuse. */
    if (run->lock >= 0 && flock(run->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        return GT_REFUSE(error, "another run is at work in %s; wait for it, or choose another -o",
                         run->folder);
    }
    return GT_OK;
}

bool gt_run_is_busy(const char *folder) {
    gt_run run = {.folder = folder};
    const bool busy = take_lock(&run, NULL) != GT_OK;
    gt_run_close(&run);
    return busy;
}

/* The model of --init is not among a run's inputs, since init.json keeps a copy. */
static gt_status describe_inputs(gt_run *run, const gt_options *options, gt_command command,
                                 const char *subject, const gt_model *source, gt_error *error) {
    json_t *model = source ? gt_model_to_json(source) : NULL;
    run->source_text = json_dumps(model, JSON_COMPACT);
    json_decref(model);
    run->inputs = (gt_job_files){
        .options = options, .command = command, .subject = subject, .text = run->source_text};
    return source && !run->source_text ? GT_NO_MEMORY(error) : GT_OK;
}

/* Checks that config.json describes this command on these inputs, and sets its options. */
static gt_status restore_config(gt_run *run, const json_t *config, gt_options *options,
                                gt_error *error) {
    const char *subject = run->inputs.subject;
    GT_TRY(gt_json_check_format(config, CONFIG_FORMAT, GT_NEWEST_OPTIONS_VERSION, error));
    const gt_word command_name = gt_choice_word(GT_COMMANDS, (int)run->inputs.command);
    const char *stored_command = gt_json_get_text(config, "command");
    const char *stored_subject = gt_json_get_text(config, "subject");
    const bool is_same_subject =
        strcmp(stored_subject, subject) == 0 || gt_is_memory_file(subject, stored_subject);
    if (strcmp(stored_command, command_name.text) != 0 || !is_same_subject) {
        return GT_REFUSE(
            error,
            "it is not a run of %s on %s, but of %s on %s; ask for that, or choose another -o",
            command_name.text, subject, stored_command, stored_subject);
    }
    GT_TRY(gt_options_restore(options, json_object_get(config, "settings"), error));

    const json_t *versions = json_object_get(config, "versions");
    gt_format(run->first_version.text, sizeof(gt_word), "%s",
              gt_json_get_text(versions, "glasstree"));
    gt_format(run->first_kernel.text, sizeof(gt_word), "%s", gt_json_get_text(versions, "kernel"));
    return gt_digests_check(config, &run->inputs, error);
}

void gt_note_other_build(const char *first_version, const char *first_kernel,
                         const gt_kernel *kernel, gt_text *notes) {
    if (*first_kernel &&
        (strcmp(first_version, GT_VERSION) != 0 || strcmp(first_kernel, kernel->name) != 0)) {
        gt_text_add(notes,
                    "it began under glasstree %s on the %s kernel, and was resumed under %s on the "
                    "%s kernel, so its bytes may differ from those of an unbroken run\n",
                    first_version, first_kernel, GT_VERSION, kernel->name);
    }
}

gt_status gt_run_open(gt_run *run, gt_options *options, gt_command command, const char *subject,
                      const gt_model *source, gt_error *error) {
    gt_settings settings;
    gt_settings_read(&settings, command, options);
    const gt_output_settings *output = &settings.output;
    *run = (gt_run){.folder = output->path, .lock = -1};
    if (output->resume && (output->force || !run->folder)) {
        return GT_REFUSE(error, "--resume needs the run's folder as -o, and no --force");
    }
    run->given = gt_unused_candidates(options);
    if (!run->folder) {
        return GT_OK;
    }
    GT_TRY(take_lock(run, error));
    GT_TRY(describe_inputs(run, options, command, subject, source, error));

    run->resuming = output->resume && has_file(run->folder, "config.json");
    if (run->resuming) {
        json_t *config = NULL;
        GT_TRY(gt_json_load(gt_path_join(run->folder, "config.json").text, &config, error));
        const gt_status status = restore_config(run, config, options, error);
        json_decref(run->given);
        run->given = json_incref(json_object_get(config, "given"));
        json_decref(config);
        return gt_error_at(status, run->folder, error);
    }
    if (output->force) {
        return GT_OK;
    }
    return refuse_if_used(run, error);
}

void gt_run_close(gt_run *run) {
    json_decref(run->given);
    json_decref(run->pending_config);
    gt_model_free(run->pending_init);
    free(run->source_text);
    gt_journal_free(run->journal);
    /* The run may have been killed just after it had saved its result. */
    if (run->resuming && has_file(run->folder, "result.json")) {
        unlink(gt_path_join(run->folder, JOURNAL_FILE).text);
    }
    if (run->folder && run->lock >= 0) {
        close(run->lock);
    }
}

/* Moves a run's files from one folder to another, or deletes them if that is NULL. */
static gt_status move_run_files(const char *from, const char *to, gt_error *error) {
    return gt_entries_move(RUN_FILES, GT_COUNT(RUN_FILES), from, to, error);
}

gt_status gt_run_claim(gt_run *run, gt_error *error) {
    if (!run->pending_config) {
        return GT_OK;
    }
    const gt_path replaced = gt_path_join(run->folder, REPLACED_FOLDER);
    const bool sets_aside =
        has_file(run->folder, "model.json") && !has_file(replaced.text, "model.json");
    GT_TRY(move_run_files(run->folder, sets_aside ? replaced.text : NULL, error));

    const gt_status status = gt_json_save(gt_path_join(run->folder, "config.json").text,
                                          run->pending_config, GT_DOUBLE_DIGITS, error);
    json_decref(run->pending_config);
    run->pending_config = NULL;
    GT_TRY(status);
    if (run->pending_init) {
        GT_TRY(
            gt_model_save(run->pending_init, gt_path_join(run->folder, "init.json").text, error));
    }
    unlink(gt_path_join(run->folder, GT_RESERVATION_FILE).text);
    gt_journal_attach(run->journal, gt_path_join(run->folder, JOURNAL_FILE).text);
    return GT_OK;
}

/* Makes and locks the folder, and checks that it is writable before any time is spent learning. */
static gt_status prepare_folder(gt_run *run, bool force, gt_error *error) {
    GT_TRY(gt_folder_make(run->folder, error));
    /* The folder did not exist when the run was opened, so another run may have made it since. */
    if (run->lock < 0) {
        GT_TRY(take_lock(run, error));
        if (!force && !run->resuming) {
            GT_TRY(refuse_if_used(run, error));
        }
    }
    gt_atomic_files_sweep(run->folder, RUN_FILES, GT_COUNT(RUN_FILES));
    return gt_path_probe(gt_path_join(run->folder, "model.json").text, error);
}

gt_status gt_run_start(gt_run *run, const gt_settings *settings, const char *subject,
                       const gt_env *env, const gt_kernel *kernel, const gt_model *init,
                       gt_error *error) {
    if (!run->folder) {
        return GT_OK;
    }
    GT_TRY(prepare_folder(run, settings->output.force, error));
    run->journal = gt_journal_create(kernel);
    if (!run->journal) {
        return GT_NO_MEMORY(error);
    }
    if (run->resuming) {
        gt_journal_attach(run->journal, gt_path_join(run->folder, JOURNAL_FILE).text);
        return GT_OK;
    }
    if (init) {
        GT_TRY(gt_model_clone(init, &run->pending_init, error));
    }
    json_t *versions =
        json_pack("{ss ss ss so}", "glasstree", GT_VERSION, "kernel", kernel->name, "blas", "none",
                  "env", gt_json_text(env ? env->def.versions : NULL));
    run->pending_config = json_pack("{ss si ss so so so sO}", "format", CONFIG_FORMAT, "version",
                                    gt_options_stored_version(run->inputs.options), "command",
                                    gt_choice_word(GT_COMMANDS, (int)settings->command).text,
                                    "subject", gt_json_text(subject), "versions", versions,
                                    "settings", gt_settings_to_json(settings), "given", run->given);
    run->pending_config = gt_json_merge(run->pending_config, gt_digests_take(&run->inputs));
    if (!run->pending_config) {
        return GT_NO_MEMORY(error);
    }
    gt_digests_add_sources(run->pending_config, env ? env->def.sources : NULL);
    gt_digests_add_sources(run->pending_config, run->teacher_sources);
    gt_json_name_memory_files(run->pending_config);
    if (find_run_file(run->folder)) {
        return GT_OK; /* The earlier run stays until this one has something to save. */
    }
    return gt_run_claim(run, error);
}

gt_status gt_run_load(const gt_run *run, const char *name, json_t **object, gt_error *error) {
    *object = NULL;
    if (!run->resuming || !has_file(run->folder, name)) {
        return GT_OK;
    }
    return gt_json_load(gt_path_join(run->folder, name).text, object, error);
}

static gt_status hand_over(const gt_run *run, const char *name, size_t offset, const gt_text *text,
                           gt_error *error) {
    GT_TRY(gt_text_check(text, error));
    if (run->listener.callback) {
        run->listener.callback(name, offset, text->data, text->length, run->listener.user);
    }
    return GT_OK;
}

gt_status gt_run_write(gt_run *run, const char *name, const gt_text *text, gt_error *error) {
    if (!run->folder) {
        return hand_over(run, name, 0, text, error);
    }
    GT_TRY(gt_run_claim(run, error));
    return gt_file_write(gt_path_join(run->folder, name).text, text, error);
}

static gt_status write_json(gt_run *run, const char *name, const json_t *object, int digits,
                            gt_error *error) {
    if (!gt_run_keeps_files(run)) {
        return GT_OK;
    }
    gt_text text = {0};
    gt_json_print(&text, object, digits);
    const gt_status status = gt_run_write(run, name, &text, error);
    gt_text_free(&text);
    return status;
}

gt_status gt_run_save(gt_run *run, const char *name, const json_t *object, gt_error *error) {
    return write_json(run, name, object, GT_DOUBLE_DIGITS, error);
}

gt_status gt_run_save_model(gt_run *run, const char *name, const gt_model *model, gt_error *error) {
    json_t *object = gt_model_to_json(model);
    const gt_status status = write_json(run, name, object, GT_FLOAT_DIGITS, error);
    json_decref(object);
    return status;
}

static gt_status append_to_log(const gt_run *run, int64_t *bytes, const gt_text *text,
                               gt_error *error) {
    const size_t offset = (size_t)*bytes;
    if (run->folder) {
        GT_TRY(gt_file_write_at(gt_path_join(run->folder, LOG_FILE).text, offset, text, error));
    } else {
        GT_TRY(hand_over(run, LOG_FILE, offset, text, error));
    }
    *bytes += (int64_t)text->length;
    return GT_OK;
}

gt_status gt_run_log(gt_run *run, const char *header, int64_t *bytes, const gt_text *rows,
                     gt_error *error) {
    if (!gt_run_keeps_files(run)) {
        return GT_OK;
    }
    if (run->folder) {
        GT_TRY(gt_run_claim(run, error));
        struct stat info;
        const bool exists = stat(gt_path_join(run->folder, LOG_FILE).text, &info) == 0;
        *bytes = GT_MIN(*bytes, exists ? info.st_size : 0); /* The user may have shortened it. */
    }
    if (*bytes == 0) {
        const gt_text line = {.data = (char *)header, .length = strlen(header)};
        GT_TRY(append_to_log(run, bytes, &line, error));
    }
    return append_to_log(run, bytes, rows, error);
}

gt_status gt_run_finish(gt_run *run, json_t *result, gt_error *error) {
    gt_json_name_memory_files(result);
    GT_TRY(gt_run_save(run, "result.json", result, error));
    if (!run->folder) {
        return GT_OK;
    }
    unlink(gt_path_join(run->folder, JOURNAL_FILE).text);
    const gt_path replaced = gt_path_join(run->folder, REPLACED_FOLDER);
    GT_TRY(move_run_files(replaced.text, NULL, error));
    rmdir(replaced.text);
    return GT_OK;
}
