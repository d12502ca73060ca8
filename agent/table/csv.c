#include "table/csv.h"

#include <string.h>

gt_csv_place gt_csv_tell(const gt_csv *csv) {
    return (gt_csv_place){ftell(csv->stream), csv->next_line};
}

void gt_csv_seek(gt_csv *csv, gt_csv_place place) {
    fseek(csv->stream, place.offset, SEEK_SET);
    csv->next_line = place.line;
}

/* The bytes of a space at `at`: ASCII's, a no-break, a narrow or a zero-width one, or a BOM. */
static size_t space_at(const char *at) {
    if ((unsigned char)*at < 0x80) {
        return *at == ' ' || *at == '\t' || *at == 0x1a;
    }
    const char *const spaces[] = {"\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x8b", "\xef\xbb\xbf"};
    for (int i = 0; i < GT_COUNT(spaces); i++) {
        if (strncmp(at, spaces[i], strlen(spaces[i])) == 0) {
            return strlen(spaces[i]);
        }
    }
    return 0;
}

static char *trim(char *cell) {
    while (space_at(cell)) {
        cell += space_at(cell);
    }
    char *end = cell;
    for (char *at = cell; *at;) {
        size_t space = space_at(at);
        at += space ? space : 1;
        end = space ? end : at;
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

static int skip_blanks(const gt_csv *csv) {
    int byte = 0;
    do {
        byte = getc_unlocked(csv->stream);
    } while (byte == ' ' || (byte == '\t' && csv->separator != '\t'));
    return byte;
}

/* Reads up to the closing quote, and then the byte that ends the cell. */
static gt_status read_quoted(gt_csv *csv, char **to, const char *limit, int *end, gt_error *error) {
    const long opened = csv->next_line;
    for (;;) {
        int byte = getc_unlocked(csv->stream);
        if (byte == EOF || *to == limit) {
            return GT_REFUSE(error,
                             "%s:%ld: the quote that opens column %d is never closed; close it",
                             csv->path, opened, csv->count + 1);
        }
        if (byte == '"' && peek(csv->stream) != '"') {
            break;
        }
        *(*to)++ = (char)(byte == '"' ? getc_unlocked(csv->stream) : byte);
        csv->next_line += byte == '\n' || (byte == '\r' && peek(csv->stream) != '\n');
    }
    *end = skip_blanks(csv);
    return ends_cell(csv, *end)
               ? GT_OK
               : GT_REFUSE(error,
                           "%s:%ld: column %d goes on after its closing quote; write a quote "
                           "inside a cell as two",
                           csv->path, opened, csv->count + 1);
}

static gt_status read_row(gt_csv *csv, bool *blank, bool *last, gt_error *error) {
    char *to = csv->bytes;
    const char *limit = csv->bytes + sizeof csv->bytes - 1;
    csv->line = csv->next_line;
    csv->count = 0;
    int byte = 0;
    do {
        char *cell = to;
        byte = skip_blanks(csv);
        if (byte == '"') {
            GT_TRY(read_quoted(csv, &to, limit, &byte, error));
        }
        for (; !ends_cell(csv, byte) && to < limit; byte = getc_unlocked(csv->stream)) {
            *to++ = (char)byte;
        }
        if (to == limit || csv->count == GT_MAX_COLUMNS) {
            return GT_REFUSE(
                error, "%s:%ld: a row may hold %d columns and %d MiB; check that it is a table",
                csv->path, csv->line, GT_MAX_COLUMNS, GT_MAX_ROW_BYTES >> 20);
        }
        *to++ = '\0';
        csv->cells[csv->count] = trim(cell);
        *blank &= *csv->cells[csv->count++] == '\0';
    } while (byte == csv->separator);
    if (byte == '\r' && peek(csv->stream) == '\n') {
        getc_unlocked(csv->stream);
    }
    csv->next_line++;
    *last = byte == EOF;
    return GT_OK;
}

gt_status gt_csv_next(gt_csv *csv, gt_error *error) {
    bool blank = true;
    csv->hollow_line = 0;
    for (bool last = false; blank && !last;) {
        const bool quoted = peek(csv->stream) == '"';
        GT_TRY(read_row(csv, &blank, &last, error));
        csv->hollow_line = blank && (quoted || csv->count > 1) ? csv->line : csv->hollow_line;
    }
    csv->count = blank ? 0 : csv->count;
    return ferror(csv->stream) ? GT_FAIL(error, "cannot read %s; check the disk", csv->path)
                               : GT_OK;
}

void gt_csv_add_cell(gt_text *text, const char *prefix, const char *cell) {
    double number = 0;
    bool formula =
        !*prefix && *cell && strchr("=+-@\t\r", *cell) && !gt_parse_number(cell, &number);
    bool quoted = strpbrk(cell, ",;\t\"\r\n") != NULL;
    gt_text_add(text, "%s%s%s", quoted ? "\"" : "", formula ? "'" : "", prefix);
    for (; *cell; cell++) {
        gt_text_add_bytes(text, "\"", *cell == '"');
        gt_text_add_bytes(text, cell, 1);
    }
    gt_text_add_bytes(text, "\"", quoted);
}
