/* Opens text files in the encodings that people save them in: UTF-8, UTF-16, UTF-32 or
 * Windows-1252, with or without a byte order mark (BOM). */
#ifndef GT_TABLE_ENCODING_H
#define GT_TABLE_ENCODING_H

#include "base/error.h"

#include <stdio.h>

/* Opens `path`, or standard input for "-", as a seekable stream of UTF-8 that stands after any BOM.
 * A pipe or another encoding goes through a temporary file, so that little memory is needed. */
gt_status gt_open_as_utf8(const char *path, FILE **stream, gt_error *error);

/* Finds the encoding of a seekable stream, and replaces it by a copy in UTF-8 if that is another.
 */
gt_status gt_decode_as_utf8(FILE **stream, const char *path, gt_error *error);

#endif
