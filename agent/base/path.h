/* Joins and tests paths, and makes and clears folders. */
#ifndef GT_BASE_PATH_H
#define GT_BASE_PATH_H

#include "base/choices.h"
#include "base/error.h"

#include <stdbool.h>

enum { GT_PATH_SIZE = 4096 };

/* A path that can be returned by value. */
typedef struct {
    char text[GT_PATH_SIZE];
} gt_path;

/* A path that does not fit comes out empty, so that opening it fails. */
gt_path gt_path_join(const char *folder, const char *name);
bool gt_path_exists(const char *path);
bool gt_path_is_file(const char *path);
bool gt_path_is_folder(const char *path);

/* Whether the path leads through a descriptor to a file that no folder holds. */
bool gt_path_is_unnamed(const char *path);

/* Makes a folder and its parents. */
gt_status gt_folder_make(const char *path, gt_error *error);

/* Makes a new temporary folder that only this user can open. Its path is short enough for it to
 * hold a socket. */
gt_status gt_folder_make_private(gt_path *folder, gt_error *error);

/* A temporary file that no folder holds, so that not even kill -9 leaves it behind. This process
 * and its children can open `path` until it is closed. */
typedef struct {
    int descriptor;
    gt_word path;
} gt_unnamed_file;

/* Opens all of the empty files, or none. */
gt_status gt_unnamed_files_open(gt_unnamed_file *files, int count, gt_error *error);
void gt_unnamed_files_close(const gt_unnamed_file *files, int count);

/* Moves those of `names` that exist from one folder to the other, in order. If `to` is NULL, it
 * removes them. A name without an extension is a folder, and goes with all that it holds. */
gt_status gt_entries_move(const char *const *names, int count, const char *from, const char *to,
                          gt_error *error);

#endif
