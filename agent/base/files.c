#include "base/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char DESCRIPTORS[] = "/proc/self/fd";
static const char PARTIAL[] = ".partial";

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
    gt_path part = gt_path_join(path, "");
    for (char *slash = strchr(part.text, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (slash != part.text && mkdir(part.text, 0777) != 0 && errno != EEXIST) {
            return GT_REFUSE(error, "cannot make the folder %s: %s; choose another place", path,
                             strerror(errno));
        }
        *slash = '/';
    }
    return gt_path_is_folder(path)
               ? GT_OK
               : GT_REFUSE(error, "%s is not a folder; choose another name", path);
}

gt_status gt_folder_make_private(gt_path *folder, gt_error *error) {
    enum { LONGEST_PARENT = 70 }; /* a socket's whole path must fit 107 bytes */
    const char *parent = getenv("TMPDIR");
    parent = parent && *parent == '/' && strlen(parent) <= LONGEST_PARENT ? parent : "/tmp";
    gt_path made = gt_path_join(parent, "glasstree-XXXXXX");
    if (!mkdtemp(made.text)) {
        return GT_FAIL(error, "cannot make a folder in %s: %s; set TMPDIR to one you may write to",
                       parent, strerror(errno));
    }
    *folder = made;
    return GT_OK;
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *place) {
    (void)info, (void)kind, (void)place;
    return remove(path);
}

gt_status gt_entries_move(const char *const *names, int count, const char *from, const char *to,
                          gt_error *error) {
    GT_TRY(to ? gt_folder_make(to, error) : GT_OK);
    for (int i = 0; i < count; i++) {
        const gt_path path = gt_path_join(from, names[i]);
        if (gt_path_exists(path.text) &&
            (to ? rename(path.text, gt_path_join(to, names[i]).text)
             : strchr(names[i], '.')
                 ? unlink(path.text)
                 : nftw(path.text, remove_entry, 8, FTW_DEPTH | FTW_PHYS)) != 0) {
            return GT_REFUSE(error, "cannot replace %s: %s; choose another -o", path.text,
                             strerror(errno));
        }
    }
    return GT_OK;
}

gt_status gt_file_read(const char *path, size_t limit, gt_text *text, gt_error *error) {
    FILE *stream = fopen(path, "rbe");
    if (!stream) {
        return GT_REFUSE(error, "cannot read %s: %s; check the path", path, strerror(errno));
    }
    struct stat info;
    const bool is_large = fstat(fileno(stream), &info) == 0 && (size_t)info.st_size > limit;
    char chunk[1 << 14];
    for (size_t count = sizeof chunk;
         count == sizeof chunk && !is_large && text->length <= limit && !text->failed;) {
        count = fread(chunk, 1, sizeof chunk, stream);
        gt_text_add_bytes(text, chunk, count);
    }
    int cause = ferror(stream) ? errno : 0;
    fclose(stream);
    if (cause) {
        return GT_REFUSE(error, "cannot read %s: %s; check the path", path, strerror(cause));
    }
    if (is_large || text->length > limit) {
        return GT_REFUSE(error, "%s is over the limit of %zu MiB; check that it is the right file",
                         path, limit >> 20);
    }
    return gt_text_check(text, error);
}

void gt_stream_copy(FILE *from, FILE *to) {
    char chunk[1 << 14];
    for (size_t count = 1; count > 0 && !ferror(to);) {
        count = fread(chunk, 1, sizeof chunk, from);
        fwrite(chunk, 1, count, to);
    }
}

static gt_status cannot_write(const char *path, int cause, gt_error *error) {
    bool full = cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
    gt_error_set(error, "cannot write %s: %s; %s", path, strerror(cause),
                 full ? "free some space" : "choose a place that exists and that you may write to");
    return full || cause == EIO ? GT_FAILED : GT_BAD_INPUT;
}

/* A file with no name in the folder of `path`, which a killed process cannot leave behind. NULL
 * where the system has none. */
static FILE *open_unnamed(gt_path path) {
    const int file = gt_path_exists(DESCRIPTORS)
                         ? open(dirname(path.text), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666)
                         : -1;
    FILE *stream = file < 0 ? NULL : fdopen(file, "wb");
    if (file >= 0 && !stream) {
        close(file);
    }
    return stream;
}

/* A link cannot replace a file, so an unnamed draft takes its temporary name first. */
static bool put_in_place(const gt_atomic_file *draft) {
    char own[64];
    gt_format(own, sizeof own, "%s/%d", DESCRIPTORS, fileno(draft->stream));
    if (draft->unnamed) {
        unlink(draft->temporary.text);
    }
    return fsync(fileno(draft->stream)) == 0 &&
           (!draft->unnamed ||
            linkat(AT_FDCWD, own, AT_FDCWD, draft->temporary.text, AT_SYMLINK_FOLLOW) == 0) &&
           rename(draft->temporary.text, draft->path.text) == 0;
}

static gt_status open_draft(gt_atomic_file *draft, const char *path, gt_error *error) {
    *draft = (gt_atomic_file){0};
    /* Renaming must replace what a link points to, and must never replace a device. */
    if (!realpath(path, draft->path.text)) {
        gt_format(draft->path.text, GT_PATH_SIZE, "%s", path);
    }
    if (gt_path_exists(path) && !gt_path_is_file(path)) {
        draft->stream = fopen(path, "wbe");
    } else {
        gt_format(draft->temporary.text, GT_PATH_SIZE, "%s.%ld%s", draft->path.text, (long)getpid(),
                  PARTIAL);
        draft->stream = open_unnamed(draft->path);
        draft->unnamed = draft->stream;
        draft->stream = draft->unnamed ? draft->stream : fopen(draft->temporary.text, "wbe");
    }
    return draft->stream ? GT_OK : cannot_write(path, errno, error);
}

gt_status gt_atomic_file_add(gt_atomic_file *draft, const gt_text *text, gt_error *error) {
    GT_TRY(gt_text_check(text, error));
    return text->length == 0 || fwrite(text->data, 1, text->length, draft->stream) == text->length
               ? GT_OK
               : cannot_write(draft->path.text, errno, error);
}

gt_status gt_atomic_file_close(gt_atomic_file *draft, gt_status status, gt_error *error) {
    const char *temporary = draft->temporary.text;
    bool written = status == GT_OK && fflush(draft->stream) == 0 && !ferror(draft->stream) &&
                   (!*temporary || put_in_place(draft));
    int cause = errno;
    fclose(draft->stream);
    if (!written && *temporary) {
        unlink(temporary);
    }
    return written || status != GT_OK ? status : cannot_write(draft->path.text, cause, error);
}

gt_status gt_file_write(const char *path, const gt_text *text, gt_error *error) {
    gt_atomic_file draft;
    GT_TRY(open_draft(&draft, path, error));
    return gt_atomic_file_close(&draft, gt_atomic_file_add(&draft, text, error), error);
}

gt_status gt_file_write_at(const char *path, size_t offset, const gt_text *text, gt_error *error) {
    GT_TRY(gt_text_check(text, error));
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (file < 0) {
        return cannot_write(path, errno, error);
    }
    int cause = ftruncate(file, (off_t)offset) == 0 ? 0 : errno;
    for (size_t done = 0; !cause && done < text->length;) {
        ssize_t count = write(file, text->data + done, text->length - done);
        cause = count < 0 ? errno : 0;
        done += (size_t)count;
    }
    if (cause && ftruncate(file, (off_t)offset) != 0) {
        cause = errno;
    }
    close(file);
    return cause ? cannot_write(path, cause, error) : GT_OK;
}

gt_status gt_atomic_file_open_new(gt_atomic_file *draft, const char *path, bool force,
                                  gt_error *error) {
    return !force && gt_path_is_file(path)
               ? GT_REFUSE(error, "%s exists; replace it with --force, or choose another -o", path)
               : open_draft(draft, path, error);
}

static bool is_draft_of(const char *entry, const char *name) {
    const size_t length = strlen(name);
    return strncmp(entry, name, length) == 0 && entry[length] == '.' &&
           strcmp(entry + length + 1 + strspn(entry + length + 1, "0123456789"), PARTIAL) == 0;
}

void gt_atomic_files_sweep(const char *folder, const char *const *names, int count) {
    DIR *entries = opendir(folder);
    for (const struct dirent *entry = NULL; entries && (entry = readdir(entries));) {
        for (int i = 0; i < count; i++) {
            if (is_draft_of(entry->d_name, names[i])) {
                unlinkat(dirfd(entries), entry->d_name, 0);
            }
        }
    }
    if (entries) {
        closedir(entries);
    }
}

gt_status gt_path_probe(const char *path, gt_error *error) {
    char block[1 << 12] = "";
    gt_atomic_file draft;
    GT_TRY(open_draft(&draft, path, error));
    const bool fits =
        fwrite(block, sizeof block, 1, draft.stream) == 1 && fflush(draft.stream) == 0;
    const gt_status status = fits ? GT_OK : cannot_write(path, errno, error);
    gt_atomic_file_close(&draft, GT_INTERRUPTED, NULL);
    return status;
}
