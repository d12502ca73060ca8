#include "base/text.h"

#include <ctype.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Puts this thread in the C locale, and returns the locale to go back to. */
static locale_t enter_c_locale(void) {
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static void leave_c_locale(locale_t before) {
    locale_t ours = uselocale(before);
    if (ours != before) {
        freelocale(ours);
    }
}

size_t gt_format_list(char *buffer, size_t size, const char *format, va_list arguments) {
    va_list copy;
    va_copy(copy, arguments);
    locale_t before = enter_c_locale();
    int length = vsnprintf(buffer, size, format, copy);
    leave_c_locale(before);
    va_end(copy);
    return length < 0 ? 0 : (size_t)length;
}

size_t gt_format(char *buffer, size_t size, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t length = gt_format_list(buffer, size, format, arguments);
    va_end(arguments);
    return length;
}

static bool reserve(gt_text *text, size_t more) {
    size_t needed = text->length + more + 1;
    if (!text->failed && needed > text->capacity) {
        size_t capacity = GT_MAX(needed, 2 * text->capacity + 256);
        char *data = realloc(text->data, capacity);
        if (data) {
            text->data = data;
            text->capacity = capacity;
        }
        text->failed = !data;
    }
    return !text->failed;
}

void gt_text_add(gt_text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char brief[256];
    size_t length = gt_format_list(brief, sizeof brief, format, arguments);
    if (length < sizeof brief) {
        gt_text_add_bytes(text, brief, length);
    } else if (reserve(text, length)) {
        text->length += gt_format_list(text->data + text->length, length + 1, format, arguments);
    }
    va_end(arguments);
}

void gt_text_add_bytes(gt_text *text, const void *bytes, size_t count) {
    if (!reserve(text, count)) {
        return;
    }
    if (count > 0) {
        memcpy(text->data + text->length, bytes, count);
    }
    text->length += count;
    text->data[text->length] = '\0';
}

void gt_text_add_number(gt_text *text, double value) {
    char digits[32];
    double read = NAN;
    for (int precision = 15; precision <= 17 && read != value; precision++) {
        gt_format(digits, sizeof digits, "%.*g", precision, value);
        gt_parse_number(digits, &read);
    }
    gt_text_add(text, "%s", digits);
}

void gt_text_add_cells(gt_text *text, const double *cells, int count) {
    for (int i = 0; i < count; i++) {
        gt_text_add(text, isfinite(cells[i]) ? ",%.6g" : ",", cells[i]);
    }
    gt_text_add(text, "\n");
}

void gt_text_free(gt_text *text) {
    free(text->data);
    *text = (gt_text){0};
}

bool gt_parse_number(const char *text, double *value) {
    if (text[strspn(text, "0123456789+-.eE")] != '\0') {
        return false;
    }
    char *end = NULL;
    locale_t before = enter_c_locale();
    *value = strtod(text, &end);
    leave_c_locale(before);
    return end != text && *end == '\0' && isfinite(*value);
}

int gt_choice_index(const char *choices, const char *word) {
    for (int index = 0;; index++) {
        size_t length = strcspn(choices, "|");
        if (length == strlen(word) && strncmp(choices, word, length) == 0) {
            return index;
        }
        if (choices[length] == '\0') {
            return -1;
        }
        choices += length + 1;
    }
}

gt_word gt_choice_word(const char *choices, int index) {
    for (; index > 0 && strchr(choices, '|'); index--) {
        choices = strchr(choices, '|') + 1;
    }
    gt_word word;
    gt_format(word.text, sizeof word.text, "%.*s", (int)strcspn(choices, "|"), choices);
    return word;
}

int gt_edit_distance(const char *a, const char *b) {
    enum { LONGEST = 64 };
    int length = (int)strnlen(b, LONGEST);
    if (length == LONGEST || strnlen(a, LONGEST) == LONGEST) {
        return LONGEST;
    }
    int row[LONGEST] = {0}; /* distances from the part of `a` read so far to each start of `b` */
    for (int j = 0; j <= length; j++) {
        row[j] = j;
    }
    for (; *a; a++) {
        int diagonal = row[0]++;
        for (int j = 1; j <= length; j++) {
            int replace =
                diagonal + (tolower((unsigned char)*a) != tolower((unsigned char)b[j - 1]));
            int insert = GT_MIN(row[j], row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = GT_MIN(replace, insert);
        }
    }
    return row[length];
}

gt_status gt_text_hand_over(gt_text *text, gt_status status, char **data, gt_error *error) {
    status = status == GT_OK ? gt_text_check(text, error) : status;
    if (status == GT_OK && data) {
        *data = text->data;
    } else {
        gt_text_free(text);
    }
    return status;
}

gt_word gt_choice_nearest(const char *choices, const char *word) {
    gt_word nearest = {""};
    int least = GT_MIN(3, (int)strlen(word));
    for (const char *at = choices; at; at = strchr(at, '|') ? strchr(at, '|') + 1 : NULL) {
        const gt_word own = gt_choice_word(at, 0);
        const int distance = gt_edit_distance(word, own.text);
        nearest = distance < least ? own : nearest;
        least = GT_MIN(least, distance);
    }
    return nearest;
}
