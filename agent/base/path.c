#include "base/path.h"

#include "base/format.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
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

bool gt_path_is_unnamed(const char *path) {
    char resolved[PATH_MAX];
    return gt_path_is_file(path) && !realpath(path, resolved) && errno == ENOENT;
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

static const char *temporary_folder(void) {
    enum { MAX_LENGTH = 70 }; /* The whole path of a socket must fit in 107 bytes. */
    const char *folder = getenv("TMPDIR");
    return folder && folder[0] == '/' && strlen(folder) <= MAX_LENGTH ? folder : "/tmp";
}

static gt_status cannot_make(const char *what, gt_error *error) {
    return GT_FAIL(error, "cannot make a %s in %s: %s; set TMPDIR to one you may write to", what,
                   temporary_folder(), strerror(errno));
}

gt_status gt_folder_make_private(gt_path *folder, gt_error *error) {
    gt_path path = gt_path_join(temporary_folder(), "glasstree-XXXXXX");
    if (!mkdtemp(path.text)) {
        return cannot_make("folder", error);
    }
    *folder = path;
    return GT_OK;
}

/* The file has a name only for a moment, while it is empty. */
static gt_status open_unnamed_file(gt_unnamed_file *file, gt_error *error) {
    char process[16] = ""; /* getpid() would be wrong under the /proc of another namespace. */
    if (readlink("/proc/self", process, sizeof process - 1) < 0) {
        return GT_FAIL(error, "cannot read /proc/self: %s; mount /proc", strerror(errno));
    }
    gt_path name = gt_path_join(temporary_folder(), "glasstree-XXXXXX");
    file->descriptor = mkostemp(name.text, O_CLOEXEC);
    if (file->descriptor < 0) {
        return cannot_make("file", error);
    }
    unlink(name.text);
    gt_format(file->path.text, sizeof file->path.text, "/proc/%s/fd/%d", process, file->descriptor);
    return GT_OK;
}

gt_status gt_unnamed_files_open(gt_unnamed_file *files, int count, gt_error *error) {
    for (int i = 0; i < count; i++) {
        const gt_status status = open_unnamed_file(&files[i], error);
        if (status != GT_OK) {
            gt_unnamed_files_close(files, i);
            return status;
        }
    }
    return GT_OK;
}

void gt_unnamed_files_close(const gt_unnamed_file *files, int count) {
    for (int i = 0; i < count; i++) {
        close(files[i].descriptor);
    }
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
