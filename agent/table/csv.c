#include "table/csv.h"

#include <string.h>

/* Old DOS programs end a text file with this byte. */
enum { CONTROL_Z = 0x1a };

/* In UTF-8: the no-break, narrow no-break and zero-width spaces, and the byte order mark. */
static const char *const UNICODE_SPACES[] = {"\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x8b",
                                             "\xef\xbb\xbf"};

gt_csv_position gt_csv_tell(const gt_csv *csv) {
    return (gt_csv_position){.offset = ftell(csv->stream), .line = csv->next_line};
}

void gt_csv_seek(gt_csv *csv, gt_csv_position position) {
    fseek(csv->stream, position.offset, SEEK_SET);
    csv->next_line = position.line;
}

/* The bytes of the space that `text` starts with, or 0. */
static size_t space_length(const char *text) {
    if ((unsigned char)*text < 0x80) {
        return *text == ' ' || *text == '\t' || *text == CONTROL_Z ? 1 : 0;
    }
    for (int i = 0; i < GT_COUNT(UNICODE_SPACES); i++) {
        const size_t length = strlen(UNICODE_SPACES[i]);
        if (strncmp(text, UNICODE_SPACES[i], length) == 0) {
            return length;
        }
    }
    return 0;
}

static char *trim(char *cell) {
    while (space_length(cell) > 0) {
        cell += space_length(cell);
    }
    char *end = cell;
    char *cursor = cell;
    while (*cursor) {
        const size_t space = space_length(cursor);
        if (space > 0) {
            cursor += space;
        } else {
            cursor++;
            end = cursor;
        }
    }
    *end = '\0';
    return cell;
}

static int peek(FILE *stream) {
    return ungetc(getc_unlocked(stream), stream);
}

static bool ends_cell(const gt_csv *csv, int byte) {
    return byte == csv->separator || byte == '\n' || byte == '\r' || byte == EOF;
}

/* Returns the first byte that is no blank. */
static int skip_blanks(const gt_csv *csv) {
    int byte = 0;
    do {
        byte = getc_unlocked(csv->stream);
    } while (byte == ' ' || (byte == '\t' && csv->separator != '\t'));
    return byte;
}

/* Where a row's cells are being copied to. */
typedef struct {
    char *next;
    const char *limit; /* reaching it means that the row is too long */
    int terminator;    /* what ended the last cell: the separator, a line end or EOF */
} row_buffer;

/* Reads a cell whose opening quote is already read. */
static gt_status read_quoted_cell(gt_csv *csv, row_buffer *row, gt_error *error) {
    const long first_line = csv->next_line;
    for (;;) {
        const int byte = getc_unlocked(csv->stream);
        if (byte == EOF || row->next == row->limit) {
            return GT_REFUSE(error,
                             "%s:%ld: the quote that opens column %d is never closed; close it",
                             csv->path, first_line, csv->count + 1);
        }
        if (byte == '"') {
            if (peek(csv->stream) != '"') {
                break;
            }
            getc_unlocked(csv->stream); /* Two quotes stand for one. */
        } else if (byte == '\n' || (byte == '\r' && peek(csv->stream) != '\n')) {
            csv->next_line++;
        }
        *row->next++ = (char)byte;
    }
    row->terminator = skip_blanks(csv);
    if (!ends_cell(csv, row->terminator)) {
        return GT_REFUSE(error,
                         "%s:%ld: column %d goes on after its closing quote; write a quote "
                         "inside a cell as two",
                         csv->path, first_line, csv->count + 1);
    }
    return GT_OK;
}

/* Reads a cell whose first byte is already read. */
static void read_plain_cell(const gt_csv *csv, int byte, row_buffer *row) {
    while (!ends_cell(csv, byte) && row->next < row->limit) {
        *row->next++ = (char)byte;
        byte = getc_unlocked(csv->stream);
    }
    row->terminator = byte;
}

static gt_status read_row(gt_csv *csv, bool *is_last, gt_error *error) {
    row_buffer row = {.next = csv->bytes, .limit = csv->bytes + sizeof csv->bytes - 1};
    csv->line = csv->next_line;
    csv->count = 0;
    do {
        char *cell = row.next;
        const int first_byte = skip_blanks(csv);
        if (first_byte == '"') {
            GT_TRY(read_quoted_cell(csv, &row, error));
        } else {
            read_plain_cell(csv, first_byte, &row);
        }
        if (row.next == row.limit || csv->count == GT_MAX_COLUMNS) {
            return GT_REFUSE(
                error, "%s:%ld: a row may hold %d columns and %d MiB; check that it is a table",
                csv->path, csv->line, GT_MAX_COLUMNS, GT_MAX_ROW_BYTES >> 20);
        }
        *row.next++ = '\0';
        csv->cells[csv->count++] = trim(cell);
    } while (row.terminator == csv->separator);

    if (row.terminator == '\r' && peek(csv->stream) == '\n') {
        getc_unlocked(csv->stream);
    }
    csv->next_line++;
    *is_last = row.terminator == EOF;
    return GT_OK;
}

static bool row_has_content(const gt_csv *csv) {
    for (int i = 0; i < csv->count; i++) {
        if (*csv->cells[i]) {
            return true;
        }
    }
    return false;
}

gt_status gt_csv_next(gt_csv *csv, gt_error *error) {
    csv->empty_row_line = 0;
    bool is_last = false;
    while (!is_last) {
        const bool starts_with_quote = peek(csv->stream) == '"';
        GT_TRY(read_row(csv, &is_last, error));
        if (row_has_content(csv)) {
            break;
        }
        if (starts_with_quote || csv->count > 1) {
            csv->empty_row_line = csv->line;
        }
        csv->count = 0;
    }
    if (ferror(csv->stream)) {
        return GT_FAIL(error, "cannot read %s; check the disk", csv->path);
    }
    return GT_OK;
}

static bool looks_like_formula(const char *cell) {
    double number = 0;
    return *cell && strchr("=+-@\t\r", *cell) && !gt_parse_number(cell, &number);
}

const char *gt_csv_unescape(const char *cell) {
    return *cell == '\'' && looks_like_formula(cell + 1) ? cell + 1 : cell;
}

void gt_csv_add_cell(gt_text *text, const char *prefix, const char *cell) {
    const bool needs_quotes = strpbrk(cell, ",;\t\"\r\n") != NULL;
    const bool needs_apostrophe = !*prefix && looks_like_formula(cell);
    gt_text_add(text, "%s%s%s", needs_quotes ? "\"" : "", needs_apostrophe ? "'" : "", prefix);
    for (const char *cursor = cell; *cursor; cursor++) {
        if (*cursor == '"') {
            gt_text_add_bytes(text, "\"", 1);
        }
        gt_text_add_bytes(text, cursor, 1);
    }
    if (needs_quotes) {
        gt_text_add_bytes(text, "\"", 1);
    }
}
