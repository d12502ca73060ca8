/* The Python API hands over data in memory as the path of a file that memfd_create() made under the
 * name "glasstree:NAME". Such a path means nothing to the user, or to a later process. */
#ifndef GT_BASE_MEMORY_NAMES_H
#define GT_BASE_MEMORY_NAMES_H

#include <stdbool.h>

/* Replaces each such path in the text by its NAME. The line numbers after it become indices of
 * rows, counted from 0. The text never grows. */
void gt_name_memory_files(char *text);

/* Whether `text` is the path of the file in memory that has that name. */
bool gt_is_memory_file(const char *text, const char *name);

#endif
