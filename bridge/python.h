/* Runs the modules of glasstree's Python package in child processes. */
#ifndef GT_BRIDGE_PYTHON_H
#define GT_BRIDGE_PYTHON_H

#include "base/files.h"
#include "base/monitor.h"

#include <sys/types.h>

/* A Python process. It has a process group of its own, so that Ctrl-C reaches only the parent. Its
 * descriptor 3 is a socket to the parent, where it reports. Its descriptor 4 is a file on which the
 * parent holds a record lock. When that is released, as it is by kill -9, the child exits, or else
 * its guard kills it (python/glasstree/guard.py). A fork of the parent holds no lock, and can only
 * close its copies of the descriptors. The struct starts as zeros. */
typedef struct {
    bool started;
    pid_t pid;       /* 0 once the child is reaped */
    pid_t parent;    /* the process that started it */
    int socket;      /* the parent's end */
    int lock;        /* the locked file */
    int wait_status; /* as waitpid() gives it */
} gt_child;

enum { GT_MAX_CHILD_ARGUMENTS = 8 };

/* Starts main(arguments) of the module glasstree.<module>. `arguments` ends with NULL. */
gt_status gt_child_start(gt_child *child, const char *module, const char *const *arguments,
                         gt_error *error);

/* Waits up to that long for the child to report something, and adds it to `text`. Returns false
 * once the child will report no more. */
bool gt_child_read(gt_child *child, int milliseconds, gt_text *text);

/* Waits up to that long for the child to end. */
bool gt_child_has_ended(gt_child *child, int milliseconds);

/* The failure of a child that has ended: what it reported, or else how it ended. */
gt_status gt_child_explain_exit(gt_child *child, gt_error *error);

/* Tells the child to exit, and does not wait. */
void gt_child_ask_to_exit(gt_child *child);

/* Tells the child to exit, waits a moment, and kills it if need be. */
void gt_child_stop(gt_child *child);

/* Runs a module to its end. Whatever the module reports is an error message. The listener is called
 * meanwhile, so that the user can interrupt. */
gt_status gt_python_run(const char *module, const char *const *arguments,
                        gt_progress_listener listener, gt_error *error);

/* Replaces this process by the module, which reports to standard error. Returns only on failure. */
gt_status gt_python_exec(const char *module, const char *const *arguments, gt_error *error);

#endif
