#include "table/numbers.h"

#include "base/text.h"

#include <stdint.h>
#include <string.h>
#include <strings.h>

/* A whole number of this many digits is an exact double, and so is that power of ten. */
enum { MAX_EXACT_DIGITS = 15 };
enum { MAX_NUMBER_BYTES = 400 };

static const char DIGITS[] = "0123456789";
static const char TYPESET_MINUS[] = "\xe2\x88\x92";
/* Besides the mark that is not the decimal one: a space, an apostrophe, a no-break space, a narrow
 * no-break space and a typeset apostrophe. */
static const char *const THOUSANDS_SEPARATORS[] = {" ", "'", "\xc2\xa0", "\xe2\x80\xaf",
                                                   "\xe2\x80\x99"};

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The fast path, for a plain decimal of few digits. One division of two exact doubles rounds as
 * strtod() does, at a tenth of its cost. */
static bool read_short_number(const char *cell, char mark, double *value) {
    const bool is_negative = *cell == '-';
    const char *cursor = is_negative ? cell + 1 : cell;
    bool after_mark = false;
    int digits = 0;
    uint64_t numerator = 0;
    uint64_t denominator = 1;
    for (; digits <= MAX_EXACT_DIGITS; cursor++) {
        if (is_digit(*cursor)) {
            numerator = 10 * numerator + (uint64_t)(*cursor - '0');
            digits++;
            if (after_mark) {
                denominator *= 10;
            }
        } else if (*cursor == mark && !after_mark) {
            after_mark = true;
        } else {
            break;
        }
    }
    *value = (is_negative ? -(double)numerator : (double)numerator) / (double)denominator;
    return *cursor == '\0' && digits > 0 && digits <= MAX_EXACT_DIGITS;
}

/* The bytes of the thousands separator that `text` starts with, or 0. */
static size_t separator_length(const char *text, char mark) {
    const char other_mark = mark == '.' ? ',' : '.';
    if (*text == other_mark) {
        return 1;
    }
    for (int i = 0; i < GT_COUNT(THOUSANDS_SEPARATORS); i++) {
        if (starts_with(text, THOUSANDS_SEPARATORS[i])) {
            return strlen(THOUSANDS_SEPARATORS[i]);
        }
    }
    return 0;
}

/* Skips a thousands separator, which is one only if exactly three digits follow it. */
static const char *skip_separator(const char *text, char mark) {
    const char *group = text + separator_length(text, mark);
    return strspn(group, DIGITS) == 3 ? group : text;
}

/* Copies `cell` in the C locale's spelling: an ASCII sign, no thousands separators, and a decimal
 * point. Returns false at a point that has no place there. plain: [MAX_NUMBER_BYTES] */
static bool respell_for_c(const char *cell, char mark, char *plain) {
    if (starts_with(cell, TYPESET_MINUS)) {
        *plain++ = '-';
        cell += strlen(TYPESET_MINUS);
    } else if (*cell == '-' || *cell == '+') {
        *plain++ = *cell++;
    }
    /* Thousands are grouped only in the whole part, and only if it starts as such numbers do. */
    const size_t leading_digits = strspn(cell, DIGITS);
    bool may_be_grouped = leading_digits >= 1 && leading_digits <= 3 && *cell != '0';
    for (; *cell; cell++) {
        if (may_be_grouped && !is_digit(*cell)) {
            cell = skip_separator(cell, mark);
            may_be_grouped = is_digit(*cell);
        }
        if (*cell == mark) {
            *plain++ = '.';
        } else if (*cell == '.') {
            return false;
        } else {
            *plain++ = *cell;
        }
    }
    *plain = '\0';
    return true;
}

bool gt_read_number(const char *cell, char mark, double *value) {
    if (read_short_number(cell, mark, value)) {
        return true;
    }
    char plain[MAX_NUMBER_BYTES];
    return strlen(cell) < sizeof plain && respell_for_c(cell, mark, plain) &&
           gt_parse_number(plain, value);
}

bool gt_cell_is_number(const char *cell) {
    double value = 0;
    return gt_read_number(cell, '.', &value) || gt_read_number(cell, ',', &value);
}

bool gt_read_boolean(const char *cell, double *value) {
    static const struct {
        const char *word;
        double value;
    } WORDS[] = {{"no", 0}, {"yes", 1}, {"n", 0}, {"y", 1}, {"false", 0}, {"true", 1}};
    if (*cell <= '9') {
        return false; /* It starts with no letter, so the comparisons can be saved. */
    }
    for (int i = 0; i < GT_COUNT(WORDS); i++) {
        if (strcasecmp(cell, WORDS[i].word) == 0) {
            *value = WORDS[i].value;
            return true;
        }
    }
    return false;
}

static bool is_any_word(const char *cell, const char *const *words, int count) {
    for (int i = 0; i < count; i++) {
        if (strcasecmp(cell, words[i]) == 0) {
            return true;
        }
    }
    return false;
}

bool gt_read_flag(const char *cell, bool *is_set) {
    /* Besides gt_read_boolean()'s, these are R's, NumPy's and those of spreadsheets abroad. */
    static const char *const TRUE_WORDS[] = {"t",    "np.True_",  "wahr", "vrai",
                                             "vero", "verdadero", "waar", "verdadeiro"};
    static const char *const FALSE_WORDS[] = {"",     "f",     "np.False_", "falsch",
                                              "faux", "falso", "onwaar"};
    /* An array of one flag, such as "[ True]" or "tensor(False)", counts as that flag. */
    char inner[16];
    const char *bracket = strpbrk(cell, "[(");
    if (bracket) {
        const char *start = bracket + strspn(bracket, "[( ");
        gt_format(inner, sizeof inner, "%.*s", (int)strcspn(start, "])"), start);
        cell = inner;
    }
    double value = 0;
    if (gt_read_boolean(cell, &value) || gt_read_number(cell, '.', &value) ||
        gt_read_number(cell, ',', &value)) {
        *is_set = value == 1;
        return value == 0 || value == 1;
    }
    *is_set = is_any_word(cell, TRUE_WORDS, GT_COUNT(TRUE_WORDS));
    return *is_set || is_any_word(cell, FALSE_WORDS, GT_COUNT(FALSE_WORDS));
}

bool gt_cell_is_array(const char *cell) {
    const bool has_opening = *cell == '[' || (*cell == '(' && strpbrk(cell, ", ")) ||
                             starts_with(cell, "array(") || starts_with(cell, "tensor(");
    return has_opening && strpbrk(cell, DIGITS) && strchr("])", cell[strlen(cell) - 1]);
}

bool gt_is_missing(const char *cell) {
    static const char *const SPELLINGS[] = {"", "NA", "N/A", "#N/A", "NaN", "null"};
    if (*cell >= '+' && *cell <= '9') {
        return false; /* It starts as a number does, so the comparisons can be saved. */
    }
    return is_any_word(cell, SPELLINGS, GT_COUNT(SPELLINGS));
}
