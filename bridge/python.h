/* Finding Python, and running glasstree's own modules in it. */
#ifndef GT_BRIDGE_PYTHON_H
#define GT_BRIDGE_PYTHON_H

#include "base/files.h"
#include "config/settings.h"

#include <sys/types.h>

/* A Python process in a process group of its own, so that Ctrl-C reaches the parent alone. Its
 * descriptor 3 is a socket to the parent: it reports there, and exits when that closes. So it ends
 * with the parent even after kill -9. It starts as zeros. */
typedef struct {
    pid_t pid; /* 0 once it is reaped */
    int line;
    bool started;
    int exit_status;
} gt_child;

enum { GT_MAX_CHILD_ARGUMENTS = 8 };

/* Runs main(arguments) of glasstree.<module>. `arguments` ends with NULL. */
gt_status gt_child_start(gt_child *child, const char *module, const char *const *arguments,
                         gt_error *error);

/* Adds what the child has reported to `text`. Returns false if it will report no more. */
bool gt_child_read(gt_child *child, int milliseconds, gt_text *text);

bool gt_child_has_ended(gt_child *child, int milliseconds);

/* The failure of a child that has ended: what it reported, or else how it ended. */
gt_status gt_child_explain(gt_child *child, gt_error *error);

/* Tells the child to end. gt_child_stop() does so too, then waits, and kills it if need be. */
void gt_child_dismiss(gt_child *child);
void gt_child_stop(gt_child *child);

/* Runs a module to its end. It reports nothing unless it fails. Reads the callback. */
gt_status gt_python_run(const char *module, const char *const *arguments,
                        const gt_settings *settings, gt_error *error);

/* As gt_child_start(), but in place of this process, and reporting to standard error. */
gt_status gt_python_exec(const char *module, const char *const *arguments, gt_error *error);

#endif
