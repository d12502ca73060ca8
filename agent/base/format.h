/* Formats and parses numbers with a decimal point, whatever the locale of the host program. */
#ifndef GT_BASE_FORMAT_H
#define GT_BASE_FORMAT_H

#include "base/error.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

/* These work like snprintf() and vsnprintf(), but `arguments` can be used again afterwards. */
GT_PRINTF(3) size_t gt_format(char *buffer, size_t size, const char *format, ...);
size_t gt_format_list(char *buffer, size_t size, const char *format, va_list arguments);

/* Returns whether all of `text` is one finite decimal number, and if so sets `value` to it. */
bool gt_parse_number(const char *text, double *value);

#endif
