/* The run folder: its lock, its files, and what --resume and --force do to them. docs/files.md
 * lists the files. With no folder, the files go to a listener, or else nowhere. */
#ifndef GT_TRAIN_RUN_H
#define GT_TRAIN_RUN_H

#include "base/files.h"
#include "config/digest.h"
#include "env/env.h"
#include "policy/model.h"
#include "train/journal.h"

/* The file of gt_reserve_folder(), which config.json or study.json takes the place of. */
#define GT_RESERVATION_FILE "pending.json"

typedef struct {
    const char *folder; /* may be NULL */
    int lock;           /* the folder's descriptor, or -1 until the folder exists */
    bool resuming;      /* whether the folder's files are this run's own */
    gt_word first_version, first_kernel; /* under which a resumed run began; else empty */

    /* What the run learns from. */
    gt_job_files inputs;
    char *source_text;
    const char *teacher_sources; /* as in gt_teacher_def; to be set before gt_run_start() */

    /* From gt_unused_candidates() when the run began, so that a resumed run has the same notes. */
    json_t *given;

    gt_file_listener listener; /* takes the files if there is no folder */
    gt_journal *journal;       /* from gt_run_start() on; NULL without a folder */

    /* config.json and init.json wait here for as long as the folder holds an earlier run. */
    json_t *pending_config;
    gt_model *pending_init;
} gt_run;

/* Checks the folder that -o, --force and --resume describe, and changes no file. When it resumes a
 * run, it sets that run's stored options. Close it even after a failure.
 * `subject` is what the run is about, such as a task's id. `source` is the model that it hardens,
 * or NULL. */
gt_status gt_run_open(gt_run *run, gt_options *options, gt_command command, const char *subject,
                      const gt_model *source, gt_error *error);
void gt_run_close(gt_run *run);

/* Adds a note if a run or a study began under another version or kernel. Those may be empty. */
void gt_note_other_build(const char *first_version, const char *first_kernel,
                         const gt_kernel *kernel, gt_text *notes);

/* Unless resuming, makes the folder and writes config.json, which holds all of `settings`, and
 * init.json if there is an `init`. An earlier run stays until this one has something to save. `env`
 * may be NULL. */
gt_status gt_run_start(gt_run *run, const gt_settings *settings, const char *subject,
                       const gt_env *env, const gt_kernel *kernel, const gt_model *init,
                       gt_error *error);

/* Puts this run in the place of any earlier one, as writing its first file does. Later calls do
 * nothing. An earlier run that has a model is set aside, unless an even earlier one is there. */
gt_status gt_run_claim(gt_run *run, gt_error *error);

/* Reads a file of a resumed run. Gives NULL where there is none. */
gt_status gt_run_load(const gt_run *run, const char *name, json_t **object, gt_error *error);

/* Each of these writes one whole file in the folder. */
gt_status gt_run_save(gt_run *run, const char *name, const json_t *object, gt_error *error);
gt_status gt_run_save_model(gt_run *run, const char *name, const gt_model *model, gt_error *error);
gt_status gt_run_write(gt_run *run, const char *name, const gt_text *text, gt_error *error);

/* Truncates progress.csv to `*bytes`, which drops any rows from after a checkpoint. Then appends
 * `rows`, and sets `*bytes` to the new length. An empty file gets `header` first. */
gt_status gt_run_log(gt_run *run, const char *header, int64_t *bytes, const gt_text *rows,
                     gt_error *error);

/* Whether the files that it writes go anywhere. */
static inline bool gt_run_keeps_files(const gt_run *run) {
    return run->folder || run->listener.callback;
}

/* Whether a run is at work in that folder. */
bool gt_run_is_busy(const char *folder);

/* Saves result.json, and then deletes the journal and the run that this one replaced. */
gt_status gt_run_finish(gt_run *run, json_t *result, gt_error *error);

#endif
