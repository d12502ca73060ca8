#include "table/encoding.h"

#include "base/files.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A byte in another encoding becomes at most MAX_GROWTH bytes of UTF-8. */
enum { CHUNK_BYTES = 1 << 16, MAX_GROWTH = 3 };

/* The bytes that a kind of file starts with. */
typedef struct {
    const char *bytes;
    size_t length;
    const char *name;
} file_signature;

/* UTF-32LE must come before UTF-16LE, whose mark is the start of its own. */
static const file_signature BYTE_ORDER_MARKS[] = {
    {"\xff\xfe\0\0", 4, "UTF-32LE"}, {"\0\0\xfe\xff", 4, "UTF-32BE"}, {"\xff\xfe", 2, "UTF-16LE"},
    {"\xfe\xff", 2, "UTF-16BE"},     {"\xef\xbb\xbf", 3, "UTF-8"},
};

/* Files that users may take for tables. Naming them makes for a better error. */
static const file_signature BINARY_FORMATS[] = {
    {"PK\3\4", 4, "a workbook or a zip archive"},
    {"\xd0\xcf\x11\xe0", 4, "an Excel workbook"},
    {"\x1f\x8b", 2, "compressed with gzip"},
    {"PAR1", 4, "a Parquet file"},
    {"\x93NUMPY", 6, "a NumPy file"},
    {"\x89HDF", 4, "an HDF5 file"},
    {"\x80\x04\x95", 3, "a pickle, which could run any code"},
    {"\x80\x05\x95", 3, "a pickle, which could run any code"},
};

static const file_signature *find_signature(const file_signature *list, int count, const char *head,
                                            size_t head_length) {
    for (int i = 0; i < count; i++) {
        if (head_length >= list[i].length && memcmp(head, list[i].bytes, list[i].length) == 0) {
            return &list[i];
        }
    }
    return NULL;
}

static gt_status fail_to_copy(const char *path, int cause, gt_error *error) {
    return GT_FAIL(error, "cannot make a temporary copy of %s: %s; free some space in /tmp", path,
                   strerror(cause));
}

/* Closes `*stream` and puts `copy` in its place, even if the copy turns out to be incomplete. */
static gt_status replace_with_copy(FILE **stream, FILE *copy, const char *path, gt_error *error) {
    const bool is_complete = fflush(copy) == 0 && !ferror(copy) && !ferror(*stream);
    const int cause = errno;
    fclose(*stream);
    *stream = copy;
    rewind(copy);
    if (!is_complete) {
        return fail_to_copy(path, cause, error);
    }
    return GT_OK;
}

/* The table reader makes several passes, so a pipe or a terminal is first copied to a file. */
static gt_status make_seekable(FILE **stream, mode_t file_type, const char *path, gt_error *error) {
    if (S_ISREG(file_type)) {
        return GT_OK;
    }
    if (S_ISCHR(file_type) && !isatty(fileno(*stream))) {
        return GT_REFUSE(error, "%s is a device; name a file or a pipe", path);
    }
    FILE *copy = tmpfile();
    if (!copy) {
        return fail_to_copy(path, errno, error);
    }
    gt_stream_copy(*stream, copy);
    return replace_with_copy(stream, copy, path, error);
}

static long count_newlines(const char *bytes, size_t count) {
    long newlines = 0;
    for (size_t i = 0; i < count; i++) {
        if (bytes[i] == '\n') {
            newlines++;
        }
    }
    return newlines;
}

/* Returns 0 if all was converted, or else the first line that is not in the source encoding. */
static long convert_stream(iconv_t converter, FILE *from, FILE *to) {
    char input[CHUNK_BYTES];
    char output[MAX_GROWTH * CHUNK_BYTES];
    long line = 1;
    size_t pending = 0; /* A chunk may end inside a character, whose bytes then wait here. */
    bool at_end = false;
    while (!at_end) {
        const size_t count = fread(input + pending, 1, sizeof input - pending, from);
        at_end = count == 0;
        pending += count;
        char *source = input;
        char *target = output;
        size_t capacity = sizeof output;
        const bool stopped = iconv(converter, &source, &pending, &target, &capacity) == (size_t)-1;
        const bool is_invalid = stopped && (errno == EILSEQ || at_end);
        const size_t converted = (size_t)(target - output);
        line += count_newlines(output, converted);
        if (is_invalid) {
            return line;
        }
        fwrite(output, 1, converted, to);
        memmove(input, source, pending);
    }
    return 0;
}

/* Replaces `*stream` by a copy in UTF-8. */
static gt_status transcode(FILE **stream, const char *encoding, const char *path, gt_error *error) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if (converter == (iconv_t)-1) { // NOLINT(performance-no-int-to-ptr): iconv's own convention
        return GT_REFUSE(error, "%s is in %s, which this system cannot convert; save it as UTF-8",
                         path, encoding);
    }
    FILE *copy = tmpfile();
    if (!copy) {
        const int cause = errno;
        iconv_close(converter);
        return fail_to_copy(path, cause, error);
    }
    const long bad_line = convert_stream(converter, *stream, copy);
    iconv_close(converter);
    GT_TRY(replace_with_copy(stream, copy, path, error));
    if (bad_line != 0) {
        return GT_REFUSE(error, "%s:%ld: these bytes are not %s text; save it as UTF-8", path,
                         bad_line, encoding);
    }
    return GT_OK;
}

/* The well-formed sequences of UTF-8 beyond ASCII, as the Unicode Standard lists them. Every byte
 * after the second lies between 0x80 and 0xbf. */
static const struct {
    int lead_low, lead_high, second_low, second_high, length;
} UTF8_SEQUENCES[] = {
    {0xc2, 0xdf, 0x80, 0xbf, 2}, {0xe0, 0xe0, 0xa0, 0xbf, 3}, {0xe1, 0xec, 0x80, 0xbf, 3},
    {0xed, 0xed, 0x80, 0x9f, 3}, {0xee, 0xef, 0x80, 0xbf, 3}, {0xf0, 0xf0, 0x90, 0xbf, 4},
    {0xf1, 0xf3, 0x80, 0xbf, 4}, {0xf4, 0xf4, 0x80, 0x8f, 4},
};

/* Reads the next byte only if it lies in that range. */
static bool accept_byte(FILE *stream, int low, int high) {
    const int byte = getc_unlocked(stream);
    if (byte < low || byte > high) {
        ungetc(byte, stream);
        return false;
    }
    return true;
}

/* Reads what follows a leading byte, and says whether together they are a character of UTF-8. */
static bool accept_character(FILE *stream, int lead) {
    for (int i = 0; i < GT_COUNT(UTF8_SEQUENCES); i++) {
        if (lead >= UTF8_SEQUENCES[i].lead_low && lead <= UTF8_SEQUENCES[i].lead_high) {
            bool is_valid =
                accept_byte(stream, UTF8_SEQUENCES[i].second_low, UTF8_SEQUENCES[i].second_high);
            for (int k = 2; is_valid && k < UTF8_SEQUENCES[i].length; k++) {
                is_valid = accept_byte(stream, 0x80, 0xbf);
            }
            return is_valid;
        }
    }
    return false;
}

/* The first line with each kind of byte beyond plain ASCII text, or 0 if there is none. */
typedef struct {
    long valid_line;   /* a character of UTF-8 */
    long invalid_line; /* a byte that is no part of one */
    long zero_line;    /* a zero byte, at which the scan stops */
} utf8_scan;

static utf8_scan scan_for_utf8(FILE *stream) {
    utf8_scan scan = {0};
    long line = 1;
    for (int byte = getc_unlocked(stream); byte != EOF; byte = getc_unlocked(stream)) {
        if (byte == '\n') {
            line++;
        } else if (byte == 0) {
            scan.zero_line = line;
            break;
        } else if (byte >= 0x80) {
            const bool is_valid = accept_character(stream, byte);
            if (is_valid && scan.valid_line == 0) {
                scan.valid_line = line;
            } else if (!is_valid && scan.invalid_line == 0) {
                scan.invalid_line = line;
            }
        }
    }
    return scan;
}

/* The stream is UTF-8 if all of it is valid, and Windows-1252 if nothing beyond ASCII is. A mixture
 * is refused. `start` is the offset after the BOM, or 0 without one. */
static gt_status decode_8_bit_text(FILE **stream, long start, const char *path, gt_error *error) {
    const bool has_bom = start > 0;
    const utf8_scan scan = scan_for_utf8(*stream);
    if (ferror(*stream)) {
        return GT_FAIL(error, "cannot read %s: %s; check the disk", path, strerror(errno));
    }
    fseek(*stream, start, SEEK_SET);
    if (scan.zero_line != 0) {
        return GT_REFUSE(error, "%s:%ld: a zero byte is not text; check that it is the right file",
                         path, scan.zero_line);
    }
    if (scan.invalid_line == 0) {
        return GT_OK;
    }
    if (has_bom || scan.valid_line != 0) {
        return GT_REFUSE(error,
                         "%s:%ld: this line is not UTF-8, but line %ld is; save all of it as UTF-8",
                         path, scan.invalid_line, has_bom ? 1 : scan.valid_line);
    }
    return transcode(stream, "WINDOWS-1252", path, error);
}

/* UTF-16 without a BOM shows in Latin text, where every other byte is zero. NULL if it does not. */
static const char *guess_utf16(const char *head, size_t head_length) {
    if (head_length < 4) {
        return NULL;
    }
    if (head[0] && !head[1] && head[2] && !head[3]) {
        return "UTF-16LE";
    }
    if (!head[0] && head[1] && !head[2] && head[3]) {
        return "UTF-16BE";
    }
    return NULL;
}

gt_status gt_decode_as_utf8(FILE **stream, const char *path, gt_error *error) {
    char head[8] = "";
    const size_t length = fread(head, 1, sizeof head, *stream);
    const file_signature *binary =
        find_signature(BINARY_FORMATS, GT_COUNT(BINARY_FORMATS), head, length);
    if (binary) {
        return GT_REFUSE(error,
                         "%s is %s; save it as plain text, such as CSV, or as an .xlsx, .csv.gz, "
                         ".parquet or .npz file with that ending",
                         path, binary->name);
    }
    const file_signature *bom =
        find_signature(BYTE_ORDER_MARKS, GT_COUNT(BYTE_ORDER_MARKS), head, length);
    const long start = bom ? (long)bom->length : 0;
    const char *encoding = bom ? bom->name : guess_utf16(head, length);
    fseek(*stream, start, SEEK_SET);
    if (encoding && strcmp(encoding, "UTF-8") != 0) {
        return transcode(stream, encoding, path, error);
    }
    return decode_8_bit_text(stream, start, path, error);
}

gt_status gt_open_as_utf8(const char *path, FILE **stream, gt_error *error) {
    FILE *opened = fopen(strcmp(path, "-") == 0 ? "/dev/stdin" : path, "rbe");
    struct stat info = {0};
    if (!opened || fstat(fileno(opened), &info) != 0 || S_ISDIR(info.st_mode)) {
        const int cause = S_ISDIR(info.st_mode) ? EISDIR : errno;
        if (opened) {
            fclose(opened);
        }
        return GT_REFUSE(error, "cannot read %s: %s; check the path", path, strerror(cause));
    }
    gt_status status = make_seekable(&opened, info.st_mode, path, error);
    if (status == GT_OK) {
        status = gt_decode_as_utf8(&opened, path, error);
    }
    if (status != GT_OK) {
        fclose(opened);
        return status;
    }
    *stream = opened;
    return GT_OK;
}
