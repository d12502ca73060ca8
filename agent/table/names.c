#include "table/names.h"

#include <stdbool.h>
#include <stdlib.h>
#include <utf8proc.h>

static bool is_ascii(const char *name) {
    for (; *name; name++) {
        if ((unsigned char)*name >= 0x80) {
            return false;
        }
    }
    return true;
}

/* A copy to free, in Unicode's form NFKD and in lower case, with plain dashes and quotes and no
 * invisible characters. NULL if the name needs no copy, or is not UTF-8. */
static char *normalize(const char *name) {
    utf8proc_uint8_t *copy = NULL;
    if (!is_ascii(name)) {
        utf8proc_map((const utf8proc_uint8_t *)name, 0, &copy,
                     UTF8PROC_NULLTERM | UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD |
                         UTF8PROC_LUMP | UTF8PROC_IGNORE);
    }
    return (char *)copy;
}

static bool is_gap(char c) {
    return c == ' ' || c == '_' || c == '\t' || c == '\n' || c == '\r';
}

/* Consumes one byte of a name, and returns a key to compare it by, or 0 at the end. A run of gaps
 * is one byte, and at the end of the name it is none. */
static int next_key(const char **cursor) {
    const int byte = (unsigned char)**cursor;
    (*cursor)++;
    if (is_gap((char)byte)) {
        while (is_gap(**cursor)) {
            (*cursor)++;
        }
        return **cursor ? '_' : 0;
    }
    return byte >= 'A' && byte <= 'Z' ? byte + ('a' - 'A') : byte;
}

static int compare_keys(const char *a, const char *b) {
    for (;;) {
        const int key_a = next_key(&a);
        const int key_b = next_key(&b);
        if (key_a != key_b || key_a == 0) {
            return key_a - key_b;
        }
    }
}

int gt_compare_names(const char *a, const char *b) {
    char *normal_a = normalize(a);
    char *normal_b = normalize(b);
    const int order = compare_keys(normal_a ? normal_a : a, normal_b ? normal_b : b);
    free(normal_a);
    free(normal_b);
    return order;
}

bool gt_name_is_among(const char *name, const char *const *names, int count) {
    for (int i = 0; i < count; i++) {
        if (names[i] && gt_compare_names(name, names[i]) == 0) {
            return true;
        }
    }
    return false;
}
