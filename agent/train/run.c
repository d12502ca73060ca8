#include "train/run.h"

#include "config/digest.h"
#include "policy/network/dense.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static const char FORMAT[] = "glasstree-config";
static const char REPLACED[] = "replaced";
enum { VERSION = 1 };

/* result.json goes first: it marks a run as finished. */
static const char *const FILES[] = {"result.json", "checkpoint.json", "model.json",   "soft.json",
                                    "rules.py",    "progress.csv",    "tradeoff.csv", "rules.svg",
                                    "folds.csv",   "init.json",       "config.json"};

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

/* The model of --init needs none, since init.json keeps it. */
static gt_word digest_of(const gt_options *options, gt_command command, const char *subject,
                         const gt_model *source) {
    json_t *model = source ? gt_model_to_json(source) : NULL;
    char *text = json_dumps(model, JSON_COMPACT);
    const gt_word digest = gt_digest_inputs(options, command, subject, NULL, text);
    free(text);
    json_decref(model);
    return digest;
}

static gt_status restore(const json_t *config, gt_options *options, gt_command command,
                         const char *subject, gt_error *error) {
    GT_TRY(gt_json_check_format(config, FORMAT, VERSION, error));
    gt_word name = gt_choice_word(GT_COMMANDS, (int)command);
    if (strcmp(gt_json_get_text(config, "command"), name.text) != 0 ||
        strcmp(gt_json_get_text(config, "subject"), subject) != 0) {
        return GT_REFUSE(
            error,
            "it is not a run of %s on %s, but of %s on %s; ask for that, or choose another -o",
            name.text, subject, gt_json_get_text(config, "command"),
            gt_json_get_text(config, "subject"));
    }
    return gt_options_restore(options, json_object_get(config, "settings"), error);
}

static gt_status refuse_if_used(const gt_run *run, gt_error *error) {
    for (int i = 0; i < GT_COUNT(FILES); i++) {
        if (gt_path_exists(gt_path_join(run->folder, FILES[i]).text)) {
            return GT_REFUSE(error,
                             "%s already holds a run (%s); finish it with --resume, replace it "
                             "with --force, or choose another -o",
                             run->folder, FILES[i]);
        }
    }
    return GT_OK;
}

gt_status gt_run_open(gt_run *run, gt_options *options, gt_command command, const char *subject,
                      const gt_model *source, gt_error *error) {
    gt_settings settings;
    gt_settings_read(&settings, command, options);
    *run = (gt_run){.folder = settings.output.path, .lock = -1};
    if (settings.output.resume && (settings.output.force || !run->folder)) {
        return GT_REFUSE(error, "--resume needs the run's folder as -o, and no --force");
    }
    if (!run->folder) {
        return GT_OK;
    }
    GT_TRY(take_lock(run, error));
    gt_path path = gt_path_join(run->folder, "config.json");
    run->resuming = settings.output.resume && gt_path_exists(path.text);
    if (!run->resuming) {
        run->inputs = digest_of(options, command, subject, source);
        return settings.output.force ? GT_OK : refuse_if_used(run, error);
    }
    json_t *config = NULL;
    GT_TRY(gt_json_load(path.text, &config, error));
    gt_status status = restore(config, options, command, subject, error);
    const char *inputs = gt_json_get_text(config, "inputs");
    if (status == GT_OK && *inputs) {
        status = gt_digest_check(digest_of(options, command, subject, source), inputs, error);
    }
    json_decref(config);
    return gt_error_at(status, run->folder, error);
}

void gt_run_close(gt_run *run) {
    json_decref(run->config);
    gt_model_free(run->init);
    if (run->folder && run->lock >= 0) {
        close(run->lock);
    }
}

static gt_status drop_replaced(const gt_run *run, gt_error *error) {
    const gt_path replaced = gt_path_join(run->folder, REPLACED);
    GT_TRY(gt_entries_move(FILES, GT_COUNT(FILES), replaced.text, NULL, error));
    rmdir(replaced.text);
    return GT_OK;
}

/* Puts this run in the place of any earlier one, the first time that it is called. One that has a
 * model waits in a folder of its own until this run has finished. */
static gt_status move_in(gt_run *run, gt_error *error) {
    if (!run->config) {
        return GT_OK;
    }
    const gt_path replaced = gt_path_join(run->folder, REPLACED);
    const bool keeps = gt_path_exists(gt_path_join(run->folder, "model.json").text) &&
                       !gt_path_exists(gt_path_join(replaced.text, "model.json").text);
    GT_TRY(
        gt_entries_move(FILES, GT_COUNT(FILES), run->folder, keeps ? replaced.text : NULL, error));
    json_t *config = run->config;
    run->config = NULL;
    gt_status status = gt_run_save(run, "config.json", config, error);
    json_decref(config);
    return status == GT_OK && run->init ? gt_run_save_model(run, "init.json", run->init, error)
                                        : status;
}

gt_status gt_run_start(gt_run *run, const gt_settings *settings, const char *subject,
                       const gt_env *env, const gt_kernel *kernel, const gt_model *init,
                       gt_error *error) {
    if (!run->folder) {
        return GT_OK;
    }
    GT_TRY(gt_folder_make(run->folder, error));
    if (run->lock < 0) {
        GT_TRY(take_lock(run, error));
        GT_TRY(settings->output.force || run->resuming ? GT_OK : refuse_if_used(run, error));
    }
    gt_atomic_files_sweep(run->folder, FILES, GT_COUNT(FILES));
    GT_TRY(gt_path_probe(gt_path_join(run->folder, "model.json").text, error));
    if (run->resuming) {
        return GT_OK;
    }
    GT_TRY(init ? gt_model_clone(init, &run->init, error) : GT_OK);
    json_t *versions =
        json_pack("{ss ss ss so}", "glasstree", GT_VERSION, "kernel", kernel->name, "blas",
                  gt_blas_description(), "env", gt_json_text(env ? env->def.versions : NULL));
    run->config = json_pack("{ss si ss so ss so so}", "format", FORMAT, "version", VERSION,
                            "command", gt_choice_word(GT_COMMANDS, (int)settings->command).text,
                            "subject", gt_json_text(subject), "inputs", run->inputs.text,
                            "versions", versions, "settings", gt_settings_to_json(settings));
    GT_TRY(run->config ? GT_OK : GT_NO_MEMORY(error));
    /* An earlier run stays until this one has something to save. */
    return refuse_if_used(run, NULL) != GT_OK ? GT_OK : move_in(run, error);
}

gt_status gt_run_load(const gt_run *run, const char *name, json_t **object, gt_error *error) {
    *object = NULL;
    if (!run->resuming) {
        return GT_OK;
    }
    gt_path path = gt_path_join(run->folder, name);
    return gt_path_exists(path.text) ? gt_json_load(path.text, object, error) : GT_OK;
}

gt_status gt_run_save(gt_run *run, const char *name, const json_t *object, gt_error *error) {
    GT_TRY(move_in(run, error));
    return run->folder
               ? gt_json_save(gt_path_join(run->folder, name).text, object, GT_DOUBLE_DIGITS, error)
               : GT_OK;
}

gt_status gt_run_finish(gt_run *run, const json_t *result, gt_error *error) {
    GT_TRY(gt_run_save(run, "result.json", result, error));
    return run->folder ? drop_replaced(run, error) : GT_OK;
}

gt_status gt_run_save_model(gt_run *run, const char *name, const gt_model *model, gt_error *error) {
    GT_TRY(move_in(run, error));
    return run->folder ? gt_model_save(model, gt_path_join(run->folder, name).text, error) : GT_OK;
}

gt_status gt_run_write(gt_run *run, const char *name, const gt_text *text, gt_error *error) {
    GT_TRY(move_in(run, error));
    return run->folder ? gt_file_write(gt_path_join(run->folder, name).text, text, error) : GT_OK;
}

gt_status gt_run_log(gt_run *run, const char *header, int64_t *bytes, const gt_text *rows,
                     gt_error *error) {
    if (!run->folder) {
        return GT_OK;
    }
    GT_TRY(move_in(run, error));
    gt_path path = gt_path_join(run->folder, "progress.csv");
    struct stat info;
    int64_t size = stat(path.text, &info) == 0 ? info.st_size : 0;
    *bytes = GT_MIN(*bytes, size); /* the user may have shortened it */
    if (*bytes == 0) {
        const gt_text line = {(char *)header, strlen(header)};
        GT_TRY(gt_file_write_at(path.text, 0, &line, error));
        *bytes = (int64_t)line.length;
    }
    GT_TRY(gt_file_write_at(path.text, (size_t)*bytes, rows, error));
    *bytes += (int64_t)rows->length;
    return GT_OK;
}
