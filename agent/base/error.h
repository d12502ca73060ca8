/* Raising and passing on errors. */
#ifndef GT_BASE_ERROR_H
#define GT_BASE_ERROR_H

#include <glasstree/status.h>

#define GT_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define GT_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define GT_MIN(a, b) ((a) < (b) ? (a) : (b))
#define GT_MAX(a, b) ((a) > (b) ? (a) : (b))

/* Each sets the message, and is the status to return. */
#define GT_FAIL(error, ...) (gt_error_set(error, __VA_ARGS__), (gt_status)GT_FAILED)
#define GT_REFUSE(error, ...) (gt_error_set(error, __VA_ARGS__), (gt_status)GT_BAD_INPUT)
#define GT_NO_MEMORY(error)                                                                        \
    GT_FAIL(error, "out of memory; ask for a smaller policy, batch or data set")

/* Returns from the enclosing function unless the call succeeds. */
#define GT_TRY(call)                                                                               \
    do {                                                                                           \
        gt_status tried = (call);                                                                  \
        if (tried != GT_OK) {                                                                      \
            return tried;                                                                          \
        }                                                                                          \
    } while (0)

/* The arguments may include the present message. */
GT_PRINTF(2) void gt_error_set(gt_error *error, const char *format, ...);

/* Puts "where: " before the message of a failure, and passes the status on. */
static inline gt_status gt_error_at(gt_status status, const char *where, gt_error *error) {
    if (status != GT_OK && error) {
        gt_error_set(error, "%s: %s", where, error->message);
    }
    return status;
}

#endif
