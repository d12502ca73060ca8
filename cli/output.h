/* Prints a command's result, and chooses its run folder. */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include "cli.h"

/* Prints the result, which may be NULL, and frees it. */
void print_result(const invocation *call, gt_result *result);

/* Prints the notes of `export` or `show` to standard error. `env` may be NULL. */
gt_status print_export_notes(const invocation *call, const gt_model *model, const gt_env *env,
                             gt_error *error);

/* Unless -o or --resume is given, this makes a new folder under runs/ that is named after
 * `subject`, and sets -o to it. */
gt_status choose_run_folder(invocation *call, const char *subject, gt_error *error);

/* Removes that folder again if nothing was written to it. */
void release_run_folder(void);

#endif
