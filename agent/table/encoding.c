#include "table/encoding.h"

#include "base/files.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHUNK = 1 << 16 };

typedef struct {
    const char *bytes;
    size_t length;
    const char *name;
} signature;

static const signature MARKS[] = {
    {"\xff\xfe\0\0", 4, "UTF-32LE"}, {"\0\0\xfe\xff", 4, "UTF-32BE"}, {"\xff\xfe", 2, "UTF-16LE"},
    {"\xfe\xff", 2, "UTF-16BE"},     {"\xef\xbb\xbf", 3, "UTF-8"},
};

static const signature OTHER_FILES[] = {
    {"PK\3\4", 4, "a workbook or a zip archive"},
    {"\xd0\xcf\x11\xe0", 4, "an Excel workbook"},
    {"\x1f\x8b", 2, "compressed with gzip"},
    {"PAR1", 4, "a Parquet file"},
    {"\x93NUMPY", 6, "a NumPy file"},
};

static const signature *match(const signature *list, int count, const char *head, size_t length) {
    for (int i = 0; i < count; i++) {
        if (length >= list[i].length && memcmp(head, list[i].bytes, list[i].length) == 0) {
            return &list[i];
        }
    }
    return NULL;
}

/* Puts a complete temporary copy in the place of `*stream`. */
static gt_status adopt(FILE **stream, FILE *copy, const char *path, gt_error *error) {
    bool whole = copy && fflush(copy) == 0 && !ferror(copy) && !ferror(*stream);
    int cause = errno;
    if (copy) {
        fclose(*stream);
        *stream = copy;
        rewind(copy);
    }
    return whole ? GT_OK
                 : GT_FAIL(error, "cannot make a temporary copy of %s: %s; free some space in /tmp",
                           path, strerror(cause));
}

static gt_status spool(FILE **stream, const char *path, gt_error *error) {
    FILE *copy = tmpfile();
    if (copy) {
        gt_stream_copy(*stream, copy);
    }
    return adopt(stream, copy, path, error);
}

/* Returns 0 if all was converted, or else the line at which the bytes are not in that encoding. */
static long convert(iconv_t converter, FILE *from, FILE *to) {
    char in[CHUNK];
    char out[3 * CHUNK];
    long line = 1;
    size_t left = 0;
    for (size_t count = 1; count > 0;) {
        count = fread(in + left, 1, sizeof in - left, from);
        left += count;
        char *source = in;
        char *target = out;
        size_t room = sizeof out;
        bool invalid = iconv(converter, &source, &left, &target, &room) == (size_t)-1 &&
                       (errno == EILSEQ || count == 0);
        for (const char *at = out; at < target; at++) {
            line += *at == '\n';
        }
        if (invalid) {
            return line;
        }
        fwrite(out, 1, (size_t)(target - out), to);
        memmove(in, source, left);
    }
    return 0;
}

static gt_status transcode(FILE **stream, const char *encoding, const char *path, gt_error *error) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if (converter == (iconv_t)-1) { // NOLINT(performance-no-int-to-ptr): iconv's own convention
        return GT_REFUSE(error, "%s is in %s, which this system cannot convert; save it as UTF-8",
                         path, encoding);
    }
    FILE *copy = tmpfile();
    long line = copy ? convert(converter, *stream, copy) : 0;
    iconv_close(converter);
    GT_TRY(adopt(stream, copy, path, error));
    return line == 0 ? GT_OK
                     : GT_REFUSE(error, "%s:%ld: these bytes are not %s text; save it as UTF-8",
                                 path, line, encoding);
}

/* The first line that has each, or 0. */
typedef struct {
    long valid, invalid, zero;
} utf8_survey;

/* Reads what follows a leading byte, and says whether they make one character. */
static bool completes_character(FILE *stream, int lead) {
    int more = lead < 0xc2 || lead > 0xf4 ? 0 : 1 + (lead >= 0xe0) + (lead >= 0xf0);
    int low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    int high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    for (int i = 0; i < more; i++, low = 0x80, high = 0xbf) {
        int byte = getc_unlocked(stream);
        if (byte < low || byte > high) {
            ungetc(byte, stream);
            return false;
        }
    }
    return more > 0;
}

static utf8_survey survey(FILE *stream) {
    utf8_survey found = {0};
    long line = 1;
    for (int byte = 0; !found.zero && (byte = getc_unlocked(stream)) != EOF;) {
        line += byte == '\n';
        if (byte == 0 || byte >= 0x80) {
            long *first = byte == 0                           ? &found.zero
                          : completes_character(stream, byte) ? &found.valid
                                                              : &found.invalid;
            *first = *first ? *first : line;
        }
    }
    return found;
}

static gt_status decode(FILE **stream, const char *path, gt_error *error) {
    char head[8] = "";
    size_t length = fread(head, 1, sizeof head, *stream);
    const signature *other = match(OTHER_FILES, GT_COUNT(OTHER_FILES), head, length);
    if (other) {
        return GT_REFUSE(error, "%s is %s; save it as plain text, such as CSV", path, other->name);
    }
    const signature *mark = match(MARKS, GT_COUNT(MARKS), head, length);
    const long start = mark ? (long)mark->length : 0;
    fseek(*stream, start, SEEK_SET);
    if (mark && strcmp(mark->name, "UTF-8") != 0) {
        return transcode(stream, mark->name, path, error);
    }
    if (!mark && length >= 4 && !head[0] != !head[1] && !head[0] == !head[2] &&
        !head[1] == !head[3]) {
        return transcode(stream, head[0] ? "UTF-16LE" : "UTF-16BE", path, error);
    }
    utf8_survey found = survey(*stream);
    if (ferror(*stream)) {
        return GT_FAIL(error, "cannot read %s: %s; check the disk", path, strerror(errno));
    }
    fseek(*stream, start, SEEK_SET);
    if (found.zero) {
        return GT_REFUSE(error, "%s:%ld: a zero byte is not text; check that it is the right file",
                         path, found.zero);
    }
    if (found.invalid && (found.valid || mark)) {
        return GT_REFUSE(error,
                         "%s:%ld: this line is not UTF-8, but line %ld is; save all of it as UTF-8",
                         path, found.invalid, mark ? 1 : found.valid);
    }
    return found.invalid ? transcode(stream, "WINDOWS-1252", path, error) : GT_OK;
}

gt_status gt_open_as_utf8(const char *path, FILE **stream, gt_error *error) {
    FILE *opened = fopen(strcmp(path, "-") == 0 ? "/dev/stdin" : path, "rbe");
    struct stat info = {0};
    if (!opened || fstat(fileno(opened), &info) != 0 || S_ISDIR(info.st_mode)) {
        int cause = S_ISDIR(info.st_mode) ? EISDIR : errno;
        if (opened) {
            fclose(opened);
        }
        return GT_REFUSE(error, "cannot read %s: %s; check the path", path, strerror(cause));
    }
    gt_status status = S_ISREG(info.st_mode) ? GT_OK
                       : S_ISCHR(info.st_mode) && !isatty(fileno(opened))
                           ? GT_REFUSE(error, "%s is a device; name a file or a pipe", path)
                           : spool(&opened, path, error);
    status = status == GT_OK ? decode(&opened, path, error) : status;
    if (status != GT_OK) {
        fclose(opened);
        return status;
    }
    *stream = opened;
    return GT_OK;
}
