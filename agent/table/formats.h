/* Tells by a file's name whether it is a table that Python must first turn into CSV. */
#ifndef GT_TABLE_FORMATS_H
#define GT_TABLE_FORMATS_H

#include <stdbool.h>

bool gt_needs_conversion(const char *path);

/* Whether the header is one of the file's numbered lines, as it is in text and in a worksheet. */
bool gt_has_lines(const char *path);

/* Whether it is an .npz file, which holds named arrays. */
bool gt_is_array_archive(const char *path);

#endif
