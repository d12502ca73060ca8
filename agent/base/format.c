#include "base/format.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Puts this thread in the C locale, and returns the locale to go back to. */
static locale_t enter_c_locale(void) {
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static void leave_c_locale(locale_t previous) {
    locale_t c_locale = uselocale(previous);
    if (c_locale != previous) {
        freelocale(c_locale);
    }
}

size_t gt_format_list(char *buffer, size_t size, const char *format, va_list arguments) {
    va_list copy;
    va_copy(copy, arguments);
    locale_t previous = enter_c_locale();
    int length = vsnprintf(buffer, size, format, copy);
    leave_c_locale(previous);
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

bool gt_parse_number(const char *text, double *value) {
    /* strtod() would also accept leading spaces, hexadecimal numbers, "inf" and "nan". */
    if (text[strspn(text, "0123456789+-.eE")] != '\0') {
        return false;
    }
    char *end = NULL;
    locale_t previous = enter_c_locale();
    *value = strtod(text, &end);
    leave_c_locale(previous);
    return end != text && *end == '\0' && isfinite(*value);
}
