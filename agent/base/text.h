/* Building and reading text, with a decimal point whatever the host program's locale. */
#ifndef GT_BASE_TEXT_H
#define GT_BASE_TEXT_H

#include "base/error.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

/* A growing string. It starts as zeros, and remembers a failed allocation. */
typedef struct {
    char *data; /* ends in a NUL; NULL until something is added */
    size_t length;
    size_t capacity;
    bool failed;
} gt_text;

GT_PRINTF(2) void gt_text_add(gt_text *text, const char *format, ...);
void gt_text_add_bytes(gt_text *text, const void *bytes, size_t count);
/* The fewest digits that read back as the same number. */
void gt_text_add_number(gt_text *text, double value);
/* Ends a CSV row with these numbers, each after a comma. One that is not finite is left empty. */
void gt_text_add_cells(gt_text *text, const double *cells, int count);
void gt_text_free(gt_text *text);

static inline gt_status gt_text_check(const gt_text *text, gt_error *error) {
    return text->failed ? GT_NO_MEMORY(error) : GT_OK;
}

/* Gives the text to the caller if all went well and `data` is not NULL, and else frees it. */
gt_status gt_text_hand_over(gt_text *text, gt_status status, char **data, gt_error *error);

/* As vsnprintf(), but it leaves `arguments` usable. */
size_t gt_format_list(char *buffer, size_t size, const char *format, va_list arguments);
GT_PRINTF(3) size_t gt_format(char *buffer, size_t size, const char *format, ...);

/* Whether all of `text` is one finite decimal number. */
bool gt_parse_number(const char *text, double *value);

/* The place of `word` in a list such as "on|off", or -1. */
int gt_choice_index(const char *choices, const char *word);

typedef struct {
    char text[32];
} gt_word;

/* The word at that place in such a list. */
gt_word gt_choice_word(const char *choices, int index);

/* How many edits turn one word into the other, ignoring case; large when either is long. */
int gt_edit_distance(const char *a, const char *b);

/* The word of such a list that `word` may be a slip for, or an empty one. */
gt_word gt_choice_nearest(const char *choices, const char *word);

#endif
