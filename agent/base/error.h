/* Raises errors and passes them on. It also holds the few macros that every file uses. */
#ifndef GT_BASE_ERROR_H
#define GT_BASE_ERROR_H

#include <glasstree/status.h>

/* Has the compiler check the printf format that is the argument at `position`, counted from 1. */
#define GT_PRINTF(position) __attribute__((format(printf, position, (position) + 1)))
#define GT_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define GT_MIN(a, b) ((a) < (b) ? (a) : (b))
#define GT_MAX(a, b) ((a) > (b) ? (a) : (b))

/* Each of these sets the message and evaluates to the status to return. GT_FAIL is for a failure at
 * run time, and GT_REFUSE is for bad input. */
#define GT_FAIL(error, ...) (gt_error_set(error, __VA_ARGS__), (gt_status)GT_FAILED)
#define GT_REFUSE(error, ...) (gt_error_set(error, __VA_ARGS__), (gt_status)GT_BAD_INPUT)
#define GT_NO_MEMORY(error)                                                                        \
    GT_FAIL(error, "out of memory; ask for a smaller policy, batch or data set")

/* Returns from the enclosing function unless the call succeeds. */
#define GT_TRY(call)                                                                               \
    do {                                                                                           \
        gt_status try_status = (call);                                                             \
        if (try_status != GT_OK) {                                                                 \
            return try_status;                                                                     \
        }                                                                                          \
    } while (0)

/* Sets the message, unless `error` is NULL. The current message may be one of the arguments. */
GT_PRINTF(2) void gt_error_set(gt_error *error, const char *format, ...);

/* Puts "where: " before the message of a failure, and passes the status on. */
static inline gt_status gt_error_at(gt_status status, const char *where, gt_error *error) {
    if (status != GT_OK && error) {
        gt_error_set(error, "%s: %s", where, error->message);
    }
    return status;
}

#endif
