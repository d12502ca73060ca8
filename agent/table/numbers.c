#include "table/numbers.h"

#include "base/text.h"

#include <stdint.h>
#include <string.h>
#include <strings.h>

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

/* The bytes of a thousands separator at `at`, if exactly three digits follow it. */
static size_t group_at(const char *at, char mark) {
    size_t length = *at == (mark == '.' ? ',' : '.') || *at == ' ' || *at == '\'' ? 1
                    : strncmp(at, "\xc2\xa0", 2) == 0                             ? 2
                    : strncmp(at, "\xe2\x80\xaf", 3) == 0                         ? 3
                    : strncmp(at, "\xe2\x80\x99", 3) == 0                         ? 3
                                                                                  : 0;
    return length && strspn(at + length, "0123456789") == 3 ? length : 0;
}

/* Up to 15 digits and their power of ten are both exact doubles, so one division rounds as
 * strtod() does, at a tenth of its cost. */
static bool read_short(const char *at, char mark, double *value) {
    bool negative = *at == '-';
    bool fraction = false;
    int digits = 0;
    uint64_t whole = 0;
    uint64_t divisor = 1;
    for (at += negative; digits <= 15 && (is_digit(*at) || (*at == mark && !fraction)); at++) {
        if (*at == mark) {
            fraction = true;
            continue;
        }
        whole = 10 * whole + (uint64_t)(*at - '0');
        divisor *= fraction ? 10 : 1;
        digits++;
    }
    *value = (negative ? -(double)whole : (double)whole) / (double)divisor;
    return *at == '\0' && digits > 0 && digits <= 15;
}

bool gt_read_number(const char *cell, char mark, double *value) {
    if (read_short(cell, mark, value)) {
        return true;
    }
    char plain[400];
    size_t length = 0;
    if (strlen(cell) >= sizeof plain) {
        return false;
    }
    if (strncmp(cell, "\xe2\x88\x92", 3) == 0) { /* a typeset minus */
        plain[length++] = '-';
        cell += 3;
    } else if (*cell == '-' || *cell == '+') {
        plain[length++] = *cell++;
    }
    size_t leading = strspn(cell, "0123456789");
    bool may_group = leading >= 1 && leading <= 3 && *cell != '0';
    for (; *cell; cell++) {
        cell += may_group && !is_digit(*cell) ? group_at(cell, mark) : 0;
        may_group &= is_digit(*cell);
        if (*cell == '.' && mark != '.') {
            return false;
        }
        plain[length++] = (char)(*cell == mark ? '.' : *cell);
    }
    plain[length] = '\0';
    return gt_parse_number(plain, value);
}

bool gt_read_truth(const char *cell, double *value) {
    const char *const words[] = {"no", "yes", "n", "y", "false", "true"};
    for (int i = 0; *cell > '9' && i < GT_COUNT(words); i++) {
        if (strcasecmp(cell, words[i]) == 0) {
            *value = i % 2;
            return true;
        }
    }
    return false;
}
