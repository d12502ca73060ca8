/* The library's side of gt_options, which holds the options that were set, as text. settings.h
 * turns them into typed values. */
#ifndef GT_CONFIG_OPTIONS_H
#define GT_CONFIG_OPTIONS_H

#include "base/json.h"
#include "base/monitor.h"
#include "config/command.h"

#include <glasstree/options.h>

/* Creates options for `command`, with those values of `options` that it takes. `options` may be
 * NULL, or belong to another command. */
gt_status gt_options_copy(const gt_options *options, gt_command command, gt_options **copy,
                          gt_error *error);

/* Copies the options of a study, which include those of its runs, and tells the runs' command. */
gt_status gt_options_clone_study(const gt_options *options, gt_options **copy, gt_command *command,
                                 gt_error *error);

/* Like gt_options_set(), for a value that the library chose. It never gets a note as unused. */
gt_status gt_options_imply(gt_options *options, const char *name, const char *value,
                           gt_error *error);

/* Returns the value that the user gave that row of gt_option_table, or NULL. */
const char *gt_options_from_user(const gt_options *options, int row);

/* Sets each option in `pairs`, such as "epochs=3 clip=0.1", unless it is already set. */
gt_status gt_options_set_defaults(gt_options *options, const char *pairs, gt_error *error);
void gt_options_unset(gt_options *options, const char *name);

/* Refuses if one of `names` is set, with a message that it needs `need`. */
gt_status gt_options_forbid(const gt_options *options, const char *const *names, int count,
                            const char *need, gt_error *error);

/* Prepares to resume a run by setting the options that affect its result from `stored`, which is
 * what gt_settings_to_json() returned. Refuses if one of them is already set to another value. */
gt_status gt_options_restore(gt_options *options, const json_t *stored, gt_error *error);

/* The same from what gt_options_given() returned. One that is set must also have been given then,
 * but for a study's seeds, which may grow. */
gt_status gt_options_restore_given(gt_options *options, const json_t *stored, gt_error *error);

bool gt_options_are_for_study(const gt_options *options);

/* Returns the command that the options were created for. In a study, it is that of the runs. */
gt_command gt_options_command(const gt_options *options);

/* Returns whether the options, which may be NULL, were created for that command. */
bool gt_options_are_for(const gt_options *options, gt_command command);

/* Returns the options that were set, as an object of strings. Those that do not affect the result
 * are left out unless `all` is true. */
json_t *gt_options_given(const gt_options *options, bool all);

/* The callback that the caller set, which may be NULL, and its argument. */
typedef struct {
    gt_file_callback callback;
    void *user;
} gt_file_listener;

/* Returns what gt_options_on_file() set. A copy of the options has none, since the runs within a
 * run keep no files. `options` may be NULL. */
gt_file_listener gt_options_file_listener(const gt_options *options);

/* Returns what gt_options_add_source() added, or NULL. Each line is a path, or else a name, a tab
 * and a digest. */
const char *gt_options_sources(const gt_options *options);

/* Returns what gt_options_on_progress() set. */
gt_progress_listener gt_options_listener(const gt_options *options);

#endif
