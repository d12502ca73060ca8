/* How calls report failure. The library never prints, exits or aborts. */
#ifndef GLASSTREE_STATUS_H
#define GLASSTREE_STATUS_H

#ifdef __cplusplus
#define GT_API extern "C" __attribute__((visibility("default")))
#else
#define GT_API __attribute__((visibility("default")))
#endif

typedef enum gt_status {
    GT_OK = 0,
    GT_FAILED = 1,     /* a runtime failure: a dead server, a full disk, a non-finite number */
    GT_BAD_INPUT = 2,  /* an argument, an option or a file is wrong */
    GT_INTERRUPTED = 3 /* the progress callback asked to stop */
} gt_status;

/* Filled by any call that does not return GT_OK. Every call accepts NULL in its place. */
typedef struct gt_error {
    char message[4096]; /* says what failed, why, and how to fix it */
} gt_error;

#endif
