#include "base/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHUNK_BYTES = 1 << 14, PROBE_BYTES = 1 << 12 };

static const char DESCRIPTOR_FOLDER[] = "/proc/self/fd";

/* The temporary file of NAME is called NAME.PID.partial. */
static const char TEMPORARY_SUFFIX[] = ".partial";

static gt_status cannot_read(const char *path, int cause, gt_error *error) {
    return GT_REFUSE(error, "cannot read %s: %s; check the path", path, strerror(cause));
}

static gt_status cannot_write(const char *path, int cause, gt_error *error) {
    const bool is_full = cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
    gt_error_set(error, "cannot write %s: %s; %s", path, strerror(cause),
                 is_full ? "free some space"
                         : "choose a place that exists and that you may write to");
    return is_full || cause == EIO ? GT_FAILED : GT_BAD_INPUT;
}

/* Stops at the end of the stream, or as soon as `text` is over the limit. */
static void read_stream(FILE *stream, size_t limit, gt_text *text) {
    char chunk[CHUNK_BYTES];
    while (text->length <= limit && !text->failed) {
        const size_t count = fread(chunk, 1, sizeof chunk, stream);
        gt_text_add_bytes(text, chunk, count);
        if (count < sizeof chunk) {
            break;
        }
    }
}

gt_status gt_file_read(const char *path, size_t limit, gt_text *text, gt_error *error) {
    FILE *stream = fopen(path, "rbe");
    if (!stream) {
        return cannot_read(path, errno, error);
    }
    /* A regular file can be refused unread, but the size of a pipe shows only by reading it. */
    struct stat info;
    const bool is_too_large = fstat(fileno(stream), &info) == 0 && (size_t)info.st_size > limit;
    if (!is_too_large) {
        read_stream(stream, limit, text);
    }
    const int cause = ferror(stream) ? errno : 0;
    fclose(stream);
    if (cause) {
        return cannot_read(path, cause, error);
    }
    if (is_too_large || text->length > limit) {
        return GT_REFUSE(error, "%s is over the limit of %zu MiB; check that it is the right file",
                         path, limit >> 20);
    }
    return gt_text_check(text, error);
}

void gt_stream_copy(FILE *from, FILE *to) {
    char chunk[CHUNK_BYTES];
    while (!ferror(to)) {
        const size_t count = fread(chunk, 1, sizeof chunk, from);
        if (count == 0) {
            break;
        }
        fwrite(chunk, 1, count, to);
    }
}

/* Opens a file with no name in the folder of `path`, which a killed process cannot leave behind.
 * Returns NULL if the system does not support that. */
static FILE *open_unnamed(gt_path path) {
    if (!gt_path_exists(DESCRIPTOR_FOLDER)) {
        return NULL;
    }
    const int descriptor = open(dirname(path.text), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    if (descriptor < 0) {
        return NULL;
    }
    FILE *stream = fdopen(descriptor, "wb");
    if (!stream) {
        close(descriptor);
    }
    return stream;
}

static bool is_named_file(const char *path) {
    return gt_path_is_file(path) && !gt_path_is_unnamed(path);
}

static gt_status open_atomic_file(gt_atomic_file *file, const char *path, gt_error *error) {
    *file = (gt_atomic_file){0};
    /* Renaming must replace what a link points to, and must never replace a device. */
    if (!realpath(path, file->path.text)) {
        gt_format(file->path.text, GT_PATH_SIZE, "%s", path);
    }
    if (gt_path_exists(path) && !is_named_file(path)) {
        file->stream = fopen(path, "wbe");
    } else {
        gt_format(file->temporary.text, GT_PATH_SIZE, "%s.%ld%s", file->path.text, (long)getpid(),
                  TEMPORARY_SUFFIX);
        file->stream = open_unnamed(file->path);
        file->unnamed = file->stream != NULL;
        if (!file->unnamed) {
            file->stream = fopen(file->temporary.text, "wbe");
        }
    }
    if (!file->stream) {
        return cannot_write(path, errno, error);
    }
    return GT_OK;
}

gt_status gt_atomic_file_open_new(gt_atomic_file *file, const char *path, bool force,
                                  gt_error *error) {
    if (!force && is_named_file(path)) {
        return GT_REFUSE(error, "%s exists; replace it with --force, or choose another -o", path);
    }
    return open_atomic_file(file, path, error);
}

gt_status gt_atomic_file_add(gt_atomic_file *file, const gt_text *text, gt_error *error) {
    GT_TRY(gt_text_check(text, error));
    if (text->length > 0 && fwrite(text->data, 1, text->length, file->stream) != text->length) {
        return cannot_write(file->path.text, errno, error);
    }
    return GT_OK;
}

static bool has_temporary(const gt_atomic_file *file) {
    return file->temporary.text[0] != '\0';
}

/* Writes the file to the disk and gives it its name. On failure it sets errno. */
static bool commit(const gt_atomic_file *file) {
    if (fflush(file->stream) != 0 || ferror(file->stream)) {
        return false;
    }
    if (!has_temporary(file)) {
        return true;
    }
    if (fsync(fileno(file->stream)) != 0) {
        return false;
    }
    if (file->unnamed) {
        /* A link cannot replace a file, so an unnamed file takes its temporary name first. */
        char source[64];
        gt_format(source, sizeof source, "%s/%d", DESCRIPTOR_FOLDER, fileno(file->stream));
        unlink(file->temporary.text);
        if (linkat(AT_FDCWD, source, AT_FDCWD, file->temporary.text, AT_SYMLINK_FOLLOW) != 0) {
            return false;
        }
    }
    return rename(file->temporary.text, file->path.text) == 0;
}

static void discard(gt_atomic_file *file) {
    fclose(file->stream);
    if (has_temporary(file)) {
        unlink(file->temporary.text);
    }
}

gt_status gt_atomic_file_close(gt_atomic_file *file, gt_status status, gt_error *error) {
    if (status == GT_OK && !commit(file)) {
        status = cannot_write(file->path.text, errno, error);
    }
    if (status == GT_OK) {
        fclose(file->stream);
    } else {
        discard(file);
    }
    return status;
}

static bool is_temporary_of(const char *entry, const char *name) {
    const size_t length = strlen(name);
    if (strncmp(entry, name, length) != 0 || entry[length] != '.') {
        return false;
    }
    const char *pid = entry + length + 1;
    return strcmp(pid + strspn(pid, "0123456789"), TEMPORARY_SUFFIX) == 0;
}

void gt_atomic_files_sweep(const char *folder, const char *const *names, int count) {
    DIR *entries = opendir(folder);
    if (!entries) {
        return;
    }
    for (const struct dirent *entry = readdir(entries); entry; entry = readdir(entries)) {
        for (int i = 0; i < count; i++) {
            if (is_temporary_of(entry->d_name, names[i])) {
                unlinkat(dirfd(entries), entry->d_name, 0);
            }
        }
    }
    closedir(entries);
}

gt_status gt_file_write(const char *path, const gt_text *text, gt_error *error) {
    gt_atomic_file file;
    GT_TRY(open_atomic_file(&file, path, error));
    const gt_status status = gt_atomic_file_add(&file, text, error);
    return gt_atomic_file_close(&file, status, error);
}

/* Returns 0, or the errno of the failure. */
static int truncate_and_append(int descriptor, size_t offset, const gt_text *text) {
    if (ftruncate(descriptor, (off_t)offset) != 0) {
        return errno;
    }
    size_t written = 0;
    while (written < text->length) {
        const ssize_t count = write(descriptor, text->data + written, text->length - written);
        if (count < 0) {
            return errno;
        }
        written += (size_t)count;
    }
    return 0;
}

gt_status gt_file_write_at(const char *path, size_t offset, const gt_text *text, gt_error *error) {
    GT_TRY(gt_text_check(text, error));
    const int descriptor = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (descriptor < 0) {
        return cannot_write(path, errno, error);
    }
    int cause = truncate_and_append(descriptor, offset, text);
    /* After a failure, the part that was written is cut off again. */
    if (cause && ftruncate(descriptor, (off_t)offset) != 0) {
        cause = errno;
    }
    close(descriptor);
    if (cause) {
        return cannot_write(path, cause, error);
    }
    return GT_OK;
}

gt_status gt_path_probe(const char *path, gt_error *error) {
    const char block[PROBE_BYTES] = "";
    gt_atomic_file file;
    GT_TRY(open_atomic_file(&file, path, error));
    gt_status status = GT_OK;
    if (fwrite(block, sizeof block, 1, file.stream) != 1 || fflush(file.stream) != 0) {
        status = cannot_write(path, errno, error);
    }
    discard(&file);
    return status;
}
