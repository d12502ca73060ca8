/* Prints a command's result, and chooses its run folder. */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include "cli.h"

/* Prints the result, which may be NULL, and frees it. */
void print_result(const invocation *call, gt_result *result);

/* Prints the notes of `export` or `show` to standard error. `env` may be NULL. */
gt_status print_export_notes(const invocation *call, const gt_model *model, const gt_env *env,
                             gt_error *error);

/* Reserves the run's folder, and must come before any slow step. Unless -o or --resume is given, it
 * first makes a new one under runs/ that is named after `name`, if that is not NULL. */
gt_status choose_run_folder(invocation *call, const char *name, gt_error *error);

/* Takes that back if the run ended with `status` before it had begun. */
void release_run_folder(gt_status status);

#endif
