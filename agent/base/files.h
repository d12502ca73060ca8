/* Reading files, and writing them so that none is ever left torn. */
#ifndef GT_BASE_FILES_H
#define GT_BASE_FILES_H

#include "base/text.h"

#include <stdio.h>

enum { GT_PATH_SIZE = 4096 };

typedef struct {
    char text[GT_PATH_SIZE];
} gt_path;

/* A path that does not fit comes out empty, so that opening it fails. */
gt_path gt_path_join(const char *folder, const char *name);
bool gt_path_exists(const char *path);
bool gt_path_is_file(const char *path);
bool gt_path_is_folder(const char *path);

/* Makes a folder and its parents. */
gt_status gt_folder_make(const char *path, gt_error *error);

/* Makes a new folder for this user alone under TMPDIR, short enough for a socket's path. */
gt_status gt_folder_make_private(gt_path *folder, gt_error *error);

/* Moves those of `names` that exist from one folder to the other, in order. With NULL for `to`,
 * removes them. A name without an extension is a folder's, which goes with all that it holds. */
gt_status gt_entries_move(const char *const *names, int count, const char *from, const char *to,
                          gt_error *error);

/* Adds the file's bytes to `text`, which the caller frees even on failure. */
gt_status gt_file_read(const char *path, size_t limit, gt_text *text, gt_error *error);

/* Copies the rest of `from`. The streams remember any error. */
void gt_stream_copy(FILE *from, FILE *to);

/* A file that takes its name only when it is complete and on the disk. */
typedef struct {
    FILE *stream;
    gt_path path;
    gt_path temporary; /* empty when the target is a pipe or a device */
    bool unnamed;      /* it takes even its temporary name only when it is whole */
} gt_atomic_file;

/* Refuses to replace a file without `force`. */
gt_status gt_atomic_file_open_new(gt_atomic_file *draft, const char *path, bool force,
                                  gt_error *error);
gt_status gt_atomic_file_add(gt_atomic_file *draft, const gt_text *text, gt_error *error);
/* Puts the draft in place if `status` is GT_OK, and otherwise removes it. */
gt_status gt_atomic_file_close(gt_atomic_file *draft, gt_status status, gt_error *error);

/* Removes the drafts of those files which killed processes left. No other may be writing them. */
void gt_atomic_files_sweep(const char *folder, const char *const *names, int count);

/* Fails as writing a small file at `path` would, and changes nothing. */
gt_status gt_path_probe(const char *path, gt_error *error);

gt_status gt_file_write(const char *path, const gt_text *text, gt_error *error);

/* Cuts the file to `offset` bytes and adds `text`, or nothing if not all of it fits. */
gt_status gt_file_write_at(const char *path, size_t offset, const gt_text *text, gt_error *error);

#endif
