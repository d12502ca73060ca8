/* A string that grows as text is appended to it. */
#ifndef GT_BASE_TEXT_H
#define GT_BASE_TEXT_H

#include "base/choices.h"
#include "base/error.h"
#include "base/format.h"

/* Initialise it with {0}. It remembers a failed allocation, so that a series of appends needs only
 * one check. */
typedef struct {
    char *data; /* It ends in a NUL, and is NULL until something is appended. */
    size_t length;
    size_t capacity;
    bool failed;
} gt_text;

GT_PRINTF(2) void gt_text_add(gt_text *text, const char *format, ...);
void gt_text_add_bytes(gt_text *text, const void *bytes, size_t count);

/* Appends `value` with the fewest digits that parse back to the same number. */
void gt_text_add_number(gt_text *text, double value);

typedef struct {
    char text[32];
} gt_rounded;

/* Rounds to that many significant digits, but a large number keeps all its whole ones. */
gt_rounded gt_round_text(double value, int digits);

/* Ends a CSV row with these numbers, each after a comma. One that is not finite is left empty. */
void gt_text_add_cells(gt_text *text, const double *cells, int count);

void gt_text_free(gt_text *text);

/* Fails if any append has run out of memory. */
static inline gt_status gt_text_check(const gt_text *text, gt_error *error) {
    if (text->failed) {
        return GT_NO_MEMORY(error);
    }
    return GT_OK;
}

/* Moves the string to `*data`, for the caller to free. If `status` or the text has failed, or if
 * `data` is NULL, it frees the string instead. */
gt_status gt_text_release(gt_text *text, gt_status status, char **data, gt_error *error);

#endif
