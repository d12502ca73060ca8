#include "table/names.h"

#include <stdbool.h>

enum {
    LATIN_1_LEAD = 0xc3,   /* the first byte in UTF-8 of U+00C0 to U+00FF, the accented letters */
    LATIN_1_OFFSET = 0x40, /* from their second byte to their code point */
    LAST_CAPITAL = 0xde,
    TIMES_SIGN = 0xd7, /* It lies among the capitals, but is no letter. */
    TO_LOWER_CASE = 'a' - 'A',
};

static bool is_gap(char c) {
    return c == ' ' || c == '_' || c == '\n' || c == '\r';
}

/* Consumes one character of a name, and returns a key to compare it by, or 0 at the end. A run of
 * gaps is one character, and at the end of the name it is none. */
static int next_key(const char **cursor) {
    const int byte = (unsigned char)**cursor;
    (*cursor)++;
    if (is_gap((char)byte)) {
        while (is_gap(**cursor)) {
            (*cursor)++;
        }
        return **cursor ? '_' : 0;
    }
    if (byte == LATIN_1_LEAD && **cursor) {
        int code_point = LATIN_1_OFFSET + (unsigned char)**cursor;
        (*cursor)++;
        if (code_point <= LAST_CAPITAL && code_point != TIMES_SIGN) {
            code_point += TO_LOWER_CASE;
        }
        return (LATIN_1_LEAD << 8) + code_point;
    }
    return byte >= 'A' && byte <= 'Z' ? byte + TO_LOWER_CASE : byte;
}

int gt_compare_names(const char *a, const char *b) {
    for (;;) {
        const int key_a = next_key(&a);
        const int key_b = next_key(&b);
        if (key_a != key_b || key_a == 0) {
            return key_a - key_b;
        }
    }
}
