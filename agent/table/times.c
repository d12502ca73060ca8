#include "table/times.h"

#include "base/error.h"

#include <math.h>
#include <string.h>
#include <strings.h>

static const char DIGITS[] = "0123456789";
static const char LETTERS[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
static const char *const MONTHS[] = {"January",   "February", "March",    "April",
                                     "May",       "June",     "July",     "August",
                                     "September", "October",  "November", "December"};
static const char *const WEEKDAYS[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                       "Friday", "Saturday", "Sunday"};

typedef struct {
    int count; /* of its numbers */
    int numbers[3], digits[3];
    int month; /* if it is a word, from 1 */
} date_parts;

static bool skip(const char **at, const char *word) {
    bool found = strncasecmp(*at, word, strlen(word)) == 0;
    *at += found ? strlen(word) : 0;
    return found;
}

/* Returns how many digits it read, up to `most`. */
static int read_digits(const char **at, int most, int *number) {
    const int count = GT_MIN(most, (int)strspn(*at, DIGITS));
    *number = 0;
    for (int i = 0; i < count; i++) {
        *number = 10 * *number + (*(*at)++ - '0');
    }
    return count;
}

/* The place from 1 of the name that the letters spell or shorten, or 0. */
static int read_name(const char **at, const char *const *names, int count) {
    const size_t length = strspn(*at, LETTERS);
    for (int i = 0; length >= 3 && i < count; i++) {
        if (strncasecmp(*at, names[i], length) == 0) {
            *at += length;
            return i + 1;
        }
    }
    return 0;
}

bool gt_is_clock(const char *at) {
    const size_t digits = strspn(at, DIGITS);
    return digits >= 1 && digits <= 2 && at[digits] == ':';
}

static date_parts read_parts(const char **at) {
    date_parts parts = {0};
    read_name(at, WEEKDAYS, GT_COUNT(WEEKDAYS));
    while (parts.count + (parts.month > 0) < 3) {
        *at += strspn(*at, " ,./-");
        const int month = parts.month ? 0 : read_name(at, MONTHS, GT_COUNT(MONTHS));
        if (month) {
            parts.month = month;
            continue;
        }
        /* 20240105T0830 has no marks between its parts, and SAS's 05JAN2024:08:30 a colon after. */
        if (parts.count == 0 && strspn(*at, DIGITS) == 8) {
            parts = (date_parts){.count = 3};
            for (int i = 0; i < 3; i++) {
                parts.digits[i] = read_digits(at, i == 0 ? 4 : 2, &parts.numbers[i]);
            }
        } else if (strspn(*at, DIGITS) > 0 && strspn(*at, DIGITS) <= 4 && !gt_is_clock(*at)) {
            parts.digits[parts.count] = read_digits(at, 4, &parts.numbers[parts.count]);
            parts.count++;
            (void)(skip(at, "st") || skip(at, "nd") || skip(at, "rd") || skip(at, "th"));
        } else {
            break;
        }
    }
    return parts;
}

static int days_in(int year, int month) {
    const bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return month == 2 ? 28 + leap : 30 + (month + month / 8) % 2;
}

static bool count_days(date_parts parts, gt_date_order order, double *days) {
    const int *n = parts.numbers;
    const int total = parts.count + (parts.month > 0);
    if (total < 2) {
        return total == 0;
    }
    const bool year_first =
        parts.digits[0] == 4 || (order == GT_YEAR_FIRST && parts.digits[parts.count - 1] < 4);
    const int year_at = year_first ? 0 : parts.count - 1;
    const int *rest = n + year_first;
    const bool swapped = !year_first && order == GT_DAY_FIRST && total == 3;
    const int month = parts.month ? parts.month : rest[swapped];
    const int day = total == 2 ? 1 : parts.month ? rest[0] : rest[!swapped];
    int year = n[year_at];
    if (parts.digits[year_at] == 2 && total == 3) {
        year += year < 69 ? 2000 : 1900; /* as POSIX has it */
    } else if (parts.digits[year_at] != 4) {
        return false;
    }
    if (month < 1 || month > 12 || day < 1 || day > days_in(year, month)) {
        return false;
    }
    const int leaps = (year - 1) / 4 - (year - 1) / 100 + (year - 1) / 400 - 477;
    *days = 365.0 * (year - 1970) + leaps + day - 1;
    for (int earlier = 1; earlier < month; earlier++) {
        *days += days_in(year, earlier);
    }
    return true;
}

static bool read_zone(const char **at, double *seconds) {
    *at += strspn(*at, " ");
    (void)(skip(at, "Z") || skip(at, "UTC") || skip(at, "GMT"));
    const int sign = skip(at, "+") ? 1 : skip(at, "-") ? -1 : 0;
    int hours = 0;
    int minutes = 0;
    if (sign != 0 && read_digits(at, 2, &hours) > 0) {
        skip(at, ":");
        read_digits(at, 2, &minutes);
        *seconds -= sign * (3600 * hours + 60 * minutes);
        return hours <= 14 && minutes < 60;
    }
    return sign == 0;
}

static bool read_clock(const char **at, bool elapsed, double *seconds) {
    int parts[3] = {0};
    if (read_digits(at, 2, &parts[0]) == 0) {
        return false;
    }
    const char *mark = **at == '.' ? "." : ":";
    for (int i = 1; i < 3 && (skip(at, mark) || strspn(*at, DIGITS) > 0); i++) {
        if (read_digits(at, 2, &parts[i]) != 2) {
            return false;
        }
    }
    double fraction = 0;
    for (int place = skip(at, ".") || skip(at, ","); place > 0 && strspn(*at, DIGITS); place++) {
        fraction += (*(*at)++ - '0') * pow(10, -place);
    }
    *at += strspn(*at, " ");
    const bool afternoon = skip(at, "pm") || skip(at, "p.m.");
    const bool twelve = afternoon || skip(at, "am") || skip(at, "a.m.");
    const int hours = twelve ? parts[0] % 12 + 12 * afternoon : parts[0];
    *seconds = 3600 * hours + 60 * parts[1] + parts[2] + fraction;
    return parts[0] <= (twelve    ? 12
                        : elapsed ? 99
                                  : 24) &&
           parts[1] < 60 && parts[2] <= 60 && read_zone(at, seconds);
}

bool gt_read_time(const char *cell, gt_date_order order, double *seconds) {
    const char *at = cell;
    const date_parts parts = read_parts(&at);
    double days = 0;
    double clock = 0;
    at += strspn(at, " ,T:");
    const bool read =
        count_days(parts, order, &days) &&
        (*at ? (parts.count > 0 || gt_is_clock(at)) && read_clock(&at, parts.count == 0, &clock)
             : parts.count > 0);
    *seconds = 86400 * days + clock;
    return read && !*at;
}
