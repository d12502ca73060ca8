/* Tells by a file's name whether it is a table that Python must first turn into CSV. */
#ifndef GT_TABLE_FORMATS_H
#define GT_TABLE_FORMATS_H

#include <stdbool.h>

bool gt_needs_conversion(const char *path);

/* Whether it is an .npz file, which holds named arrays. */
bool gt_is_array_archive(const char *path);

#endif
