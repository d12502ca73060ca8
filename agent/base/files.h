/* Reads files, and writes them so that a crash or a full disk never leaves half of one. */
#ifndef GT_BASE_FILES_H
#define GT_BASE_FILES_H

#include "base/path.h"
#include "base/text.h"

#include <stdio.h>

/* Appends the file's bytes to `text`, which the caller frees even on failure. It refuses a file of
 * more than `limit` bytes. */
gt_status gt_file_read(const char *path, size_t limit, gt_text *text, gt_error *error);

/* Copies the rest of `from`. Check the streams with ferror() afterwards. */
void gt_stream_copy(FILE *from, FILE *to);

/* Creates or replaces a file atomically. */
gt_status gt_file_write(const char *path, const gt_text *text, gt_error *error);

/* Truncates the file to `offset` bytes, and appends either all of `text` or none of it. */
gt_status gt_file_write_at(const char *path, size_t offset, const gt_text *text, gt_error *error);

/* Fails as writing a small file at `path` would, but changes nothing. */
gt_status gt_path_probe(const char *path, gt_error *error);

/* A file that is written in pieces, and takes its name only when it is complete and on the disk. */
typedef struct {
    FILE *stream;
    gt_path path;
    gt_path temporary; /* It is empty if the target is a pipe, a device or an unnamed file. */
    bool unnamed;      /* The file takes even its temporary name only when it is complete. */
} gt_atomic_file;

/* Refuses to replace an existing file unless `force` is set. */
gt_status gt_atomic_file_open_new(gt_atomic_file *file, const char *path, bool force,
                                  gt_error *error);
gt_status gt_atomic_file_add(gt_atomic_file *file, const gt_text *text, gt_error *error);

/* Gives the file its name if `status` is GT_OK, and otherwise discards it and returns `status`. */
gt_status gt_atomic_file_close(gt_atomic_file *file, gt_status status, gt_error *error);

/* Removes the temporary files that killed processes left behind for `names`. No other process may
 * be writing those files. */
void gt_atomic_files_sweep(const char *folder, const char *const *names, int count);

#endif
