#include "base/error.h"

#include "base/format.h"
#include "base/memory_names.h"

#include <string.h>

void gt_error_set(gt_error *error, const char *format, ...) {
    if (!error) {
        return;
    }
    /* The arguments may point into error->message, so the text is formatted elsewhere first. */
    char message[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    gt_format_list(message, sizeof message, format, arguments);
    va_end(arguments);
    gt_name_memory_files(message);
    memcpy(error->message, message, strlen(message) + 1);
}
