#include "base/path.h"

#include "base/format.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

gt_path gt_path_join(const char *folder, const char *name) {
    gt_path path;
    size_t length = strlen(folder);
    const char *slash = length > 0 && folder[length - 1] == '/' ? "" : "/";
    if (gt_format(path.text, GT_PATH_SIZE, "%s%s%s", folder, slash, name) >= GT_PATH_SIZE) {
        path.text[0] = '\0';
    }
    return path;
}

bool gt_path_exists(const char *path) {
    return access(path, F_OK) == 0;
}

bool gt_path_is_file(const char *path) {
    struct stat info;
    return stat(path, &info) == 0 && S_ISREG(info.st_mode);
}

bool gt_path_is_folder(const char *path) {
    struct stat info;
    return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

gt_status gt_folder_make(const char *path, gt_error *error) {
    gt_path prefix = gt_path_join(path, "");
    for (char *slash = strchr(prefix.text, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (slash != prefix.text && mkdir(prefix.text, 0777) != 0 && errno != EEXIST) {
            return GT_REFUSE(error, "cannot make the folder %s: %s; choose another place", path,
                             strerror(errno));
        }
        *slash = '/';
    }
    if (!gt_path_is_folder(path)) {
        return GT_REFUSE(error, "%s is not a folder; choose another name", path);
    }
    return GT_OK;
}

gt_status gt_folder_make_private(gt_path *folder, gt_error *error) {
    enum { MAX_PARENT_LENGTH = 70 }; /* The whole path of a socket must fit in 107 bytes. */
    const char *parent = getenv("TMPDIR");
    if (!parent || parent[0] != '/' || strlen(parent) > MAX_PARENT_LENGTH) {
        parent = "/tmp";
    }
    gt_path path = gt_path_join(parent, "glasstree-XXXXXX");
    if (!mkdtemp(path.text)) {
        return GT_FAIL(error, "cannot make a folder in %s: %s; set TMPDIR to one you may write to",
                       parent, strerror(errno));
    }
    *folder = path;
    return GT_OK;
}

static int remove_visited(const char *path, const struct stat *info, int type, struct FTW *walk) {
    (void)info, (void)type, (void)walk;
    return remove(path);
}

/* Moves or removes the entry `name`, which is at `path`. On failure it sets errno. */
static bool move_entry(const char *path, const char *name, const char *to) {
    enum { MAX_OPEN_FOLDERS = 8 };
    if (to) {
        return rename(path, gt_path_join(to, name).text) == 0;
    }
    if (strchr(name, '.')) {
        return unlink(path) == 0;
    }
    return nftw(path, remove_visited, MAX_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) == 0;
}

gt_status gt_entries_move(const char *const *names, int count, const char *from, const char *to,
                          gt_error *error) {
    if (to) {
        GT_TRY(gt_folder_make(to, error));
    }
    for (int i = 0; i < count; i++) {
        const gt_path path = gt_path_join(from, names[i]);
        if (gt_path_exists(path.text) && !move_entry(path.text, names[i], to)) {
            return GT_REFUSE(error, "cannot replace %s: %s; choose another -o", path.text,
                             strerror(errno));
        }
    }
    return GT_OK;
}
