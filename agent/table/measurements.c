#include "table/measurements.h"

#include "base/text.h"
#include "table/numbers.h"
#include "table/times.h"

#include <string.h>

/* Longer text around a number is a remark. */
enum { MAX_UNIT_BYTES = 24, MAX_MARK_BYTES = 8 };

static const char DIGITS[] = "0123456789";
static const char LETTERS[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

/* Moves past `prefix`, if the text starts with it. */
static bool take(const char **text, const char *prefix) {
    if (strncmp(*text, prefix, strlen(prefix)) != 0) {
        return false;
    }
    *text += strlen(prefix);
    return true;
}

static const char *skip_spaces(const char *text) {
    while (take(&text, " ") || take(&text, "\u00a0") || take(&text, "\u202f")) {
    }
    return text;
}

static const char *take_comparison(const char *cell, gt_measurement *measurement) {
    static const struct {
        const char *sign;
        int side;
    } COMPARISONS[] = {{"<=", 0}, {">=", 0}, {"\u2264", 0}, {"\u2265", 0}, {"<", -1}, {">", 1}};
    for (int i = 0; i < GT_COUNT(COMPARISONS); i++) {
        if (take(&cell, COMPARISONS[i].sign)) {
            measurement->kind = GT_MEASURED_LIMIT;
            measurement->side = COMPARISONS[i].side;
            return skip_spaces(cell);
        }
    }
    return cell;
}

/* Copies the longest number that `text` starts with. Returns what follows, or NULL without one. */
static const char *take_number(const char *text, gt_measurement *measurement) {
    const char *digits = text;
    take(&digits, "\u2212"); /* the typeset minus */
    size_t length = (size_t)(digits - text) + strspn(digits, "0123456789.,' eE+-");
    length = GT_MIN(length, sizeof measurement->number - 1);
    memcpy(measurement->number, text, length);
    for (; length > 0; length--) {
        measurement->number[length] = '\0';
        if (text[length - 1] != ' ' && gt_cell_is_number(measurement->number)) {
            return skip_spaces(text + length);
        }
    }
    return NULL;
}

/* A word in front counts only before a space and a fraction, so that "ward 5" and the diagnosis
 * E11.9 stay labels. */
static const char *take_marked_number(const char *cell, gt_measurement *measurement) {
    const size_t length = strcspn(cell, DIGITS);
    if (length == 0 || length > MAX_MARK_BYTES) {
        return NULL;
    }
    const char *rest = take_number(cell + length, measurement);
    const bool has_word = strcspn(cell, LETTERS) < length;
    if (has_word && (cell[length - 1] != ' ' || !strpbrk(measurement->number, ".,"))) {
        return NULL;
    }
    measurement->kind = GT_MEASURED_MARKED;
    return rest;
}

/* A unit may hold digits, as 10^9/L and cmH2O do. The rest of a range or of a code is none. */
static bool is_unit(const char *text) {
    if (strlen(text) > MAX_UNIT_BYTES) {
        return false;
    }
    if (!strpbrk(text, DIGITS) || take(&text, "10^") || take(&text, "10*")) {
        return true;
    }
    return strpbrk(text, LETTERS) && !strchr("0123456789-.,:", *text);
}

bool gt_split_measurement(const char *cell, gt_measurement *measurement) {
    *measurement = (gt_measurement){.kind = GT_MEASURED_EXACT};
    const char *rest = take_number(take_comparison(cell, measurement), measurement);
    if (!rest) {
        rest = take_marked_number(cell, measurement);
    }
    double seconds = 0;
    if (!rest || (*rest && (gt_read_time(cell, GT_DAY_FIRST, &seconds) ||
                            gt_read_time(cell, GT_MONTH_FIRST, &seconds)))) {
        return false;
    }
    measurement->unit = rest;
    if (*rest == '/' && strspn(skip_spaces(rest + 1), DIGITS) > 0) {
        measurement->kind = GT_MEASURED_PAIR;
        return true;
    }
    if (is_unit(rest)) {
        return true;
    }
    /* A fraction with a remark after it is still a measurement, but a range is a band. */
    measurement->kind = GT_MEASURED_MARKED;
    return strpbrk(measurement->number, ".,") && rest[-1] == ' ' && !take(&rest, "-") &&
           !take(&rest, "\u2013") && !take(&rest, "to ");
}
