/* Text files as people save them: UTF-8, UTF-16, UTF-32 or Windows-1252, with or without a BOM. */
#ifndef GT_TABLE_ENCODING_H
#define GT_TABLE_ENCODING_H

#include "base/error.h"

#include <stdio.h>

/* Opens `path`, or standard input for "-", as a stream of UTF-8 that can seek and stands after any
 * BOM. A pipe or another encoding goes through a temporary file, so memory stays small. */
gt_status gt_open_as_utf8(const char *path, FILE **stream, gt_error *error);

#endif
