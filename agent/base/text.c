#include "base/text.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MIN_GROWTH = 256 };

/* Makes sure that `count` more bytes and a NUL fit, and returns whether they do. */
static bool reserve(gt_text *text, size_t count) {
    if (text->failed) {
        return false;
    }
    const size_t needed = text->length + count + 1;
    if (needed <= text->capacity) {
        return true;
    }
    const size_t capacity = GT_MAX(needed, 2 * text->capacity + MIN_GROWTH);
    char *data = realloc(text->data, capacity);
    if (!data) {
        text->failed = true;
        return false;
    }
    text->data = data;
    text->capacity = capacity;
    return true;
}

void gt_text_add(gt_text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    /* Most pieces fit this buffer, and so are formatted only once. */
    char buffer[256];
    size_t length = gt_format_list(buffer, sizeof buffer, format, arguments);
    if (length < sizeof buffer) {
        gt_text_add_bytes(text, buffer, length);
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
    for (int precision = DBL_DIG; precision <= DBL_DECIMAL_DIG; precision++) {
        gt_format(digits, sizeof digits, "%.*g", precision, value);
        double parsed = NAN;
        gt_parse_number(digits, &parsed);
        if (parsed == value) {
            break;
        }
    }
    gt_text_add(text, "%s", digits);
}

gt_rounded gt_round_text(double value, int digits) {
    const double huge = 1e9;
    gt_rounded figure;
    if (fabs(value) >= pow(10, digits - 1) && fabs(value) < huge) {
        gt_format(figure.text, sizeof figure.text, "%.0f", value);
    } else {
        gt_format(figure.text, sizeof figure.text, "%.*g", digits, value);
    }
    return figure;
}

void gt_text_add_cells(gt_text *text, const double *cells, int count) {
    for (int i = 0; i < count; i++) {
        if (isfinite(cells[i])) {
            gt_text_add(text, ",%.6g", cells[i]);
        } else {
            gt_text_add(text, ",");
        }
    }
    gt_text_add(text, "\n");
}

void gt_text_free(gt_text *text) {
    free(text->data);
    *text = (gt_text){0};
}

gt_status gt_text_release(gt_text *text, gt_status status, char **data, gt_error *error) {
    if (status == GT_OK) {
        status = gt_text_check(text, error);
    }
    if (status == GT_OK && data) {
        *data = text->data;
    } else {
        gt_text_free(text);
    }
    return status;
}
