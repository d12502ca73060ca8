/* Each function that takes a `cursor` moves it past what it reads. */
#include "table/times.h"

#include "base/error.h"

#include <math.h>
#include <string.h>
#include <strings.h>

enum {
    SECONDS_PER_MINUTE = 60,
    SECONDS_PER_HOUR = 3600,
    SECONDS_PER_DAY = 86400,
    EPOCH_YEAR = 1970,
    PIVOT_YEAR = 69, /* As in POSIX, a year of two digits lies between 1969 and 2068. */
    FIRST_PLAUSIBLE_YEAR = 1900,
    LAST_PLAUSIBLE_YEAR = 2299, /* Anonymised records are often shifted into the future. */
    MAX_ZONE_HOURS = 14,
    MIN_ABBREVIATION = 3, /* letters, as in "Jan" */
};

static const char DIGITS[] = "0123456789";
static const char LETTERS[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
static const char *const MONTHS[] = {"January",   "February", "March",    "April",
                                     "May",       "June",     "July",     "August",
                                     "September", "October",  "November", "December"};
static const char *const WEEKDAYS[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                       "Friday", "Saturday", "Sunday"};
static const char *const ORDINAL_SUFFIXES[] = {"st", "nd", "rd", "th"};
static const char *const UTC_NAMES[] = {"Z", "UTC", "GMT"};

/* A date as it is written, before it is known which number is the day, the month or the year. */
typedef struct {
    int number_count;
    int numbers[3];
    int digit_counts[3];
    int named_month; /* from 1 if the month is a word, and else 0 */
} date_fields;

typedef struct {
    int year, month, day;
} calendar_date;

/* Skips `word`, in any letter case, if it comes next. */
static bool skip(const char **cursor, const char *word) {
    if (strncasecmp(*cursor, word, strlen(word)) != 0) {
        return false;
    }
    *cursor += strlen(word);
    return true;
}

static void skip_one_of(const char **cursor, const char *const *words, int count) {
    for (int i = 0; i < count; i++) {
        if (skip(cursor, words[i])) {
            return;
        }
    }
}

static void skip_characters(const char **cursor, const char *characters) {
    *cursor += strspn(*cursor, characters);
}

static size_t count_digits(const char *text) {
    return strspn(text, DIGITS);
}

/* Returns how many digits it read. */
static int read_digits(const char **cursor, int max_digits, int *number) {
    const int count = GT_MIN(max_digits, (int)count_digits(*cursor));
    *number = 0;
    for (int i = 0; i < count; i++) {
        *number = 10 * *number + ((*cursor)[i] - '0');
    }
    *cursor += count;
    return count;
}

/* Reads a word that is one of `names`, or the start of one. Returns its number from 1, or 0. */
static int read_name(const char **cursor, const char *const *names, int count) {
    const size_t length = strspn(*cursor, LETTERS);
    if (length < MIN_ABBREVIATION) {
        return 0;
    }
    for (int i = 0; i < count; i++) {
        if (strncasecmp(*cursor, names[i], length) == 0) {
            *cursor += length;
            return i + 1;
        }
    }
    return 0;
}

bool gt_starts_with_time_of_day(const char *text) {
    const size_t digits = count_digits(text);
    return digits >= 1 && digits <= 2 && text[digits] == ':';
}

static int count_fields(const date_fields *fields) {
    return fields->named_month ? fields->number_count + 1 : fields->number_count;
}

static void read_number_field(const char **cursor, int max_digits, date_fields *fields) {
    const int index = fields->number_count++;
    fields->digit_counts[index] = read_digits(cursor, max_digits, &fields->numbers[index]);
}

/* A date has 8 digits, and the minutes or the seconds of a time may follow it. */
static bool has_compact_length(size_t digits) {
    return digits == 8 || digits == 12 || digits == 14;
}

/* A date such as 20240105 has nothing between its fields. */
static date_fields read_compact_date(const char **cursor) {
    date_fields fields = {0};
    read_number_field(cursor, 4, &fields);
    read_number_field(cursor, 2, &fields);
    read_number_field(cursor, 2, &fields);
    return fields;
}

/* Reads up to three fields, after any weekday. It stops early at a time of day. */
static date_fields read_date_fields(const char **cursor) {
    date_fields fields = {0};
    read_name(cursor, WEEKDAYS, GT_COUNT(WEEKDAYS));
    while (count_fields(&fields) < 3) {
        skip_characters(cursor, " ,./-");
        if (!fields.named_month) {
            fields.named_month = read_name(cursor, MONTHS, GT_COUNT(MONTHS));
            if (fields.named_month) {
                continue;
            }
        }
        const size_t digits = count_digits(*cursor);
        if (fields.number_count == 0 && has_compact_length(digits)) {
            return read_compact_date(cursor);
        }
        if (digits == 0 || digits > 4 || gt_starts_with_time_of_day(*cursor)) {
            break;
        }
        read_number_field(cursor, 4, &fields);
        skip_one_of(cursor, ORDINAL_SUFFIXES, GT_COUNT(ORDINAL_SUFFIXES));
    }
    return fields;
}

/* Decides which field is which. Two fields are a month and a year of four digits. */
static bool interpret_fields(const date_fields *fields, gt_date_order order, calendar_date *date) {
    const int last = fields->number_count - 1;
    const bool has_day = count_fields(fields) == 3;
    const bool year_first =
        fields->digit_counts[0] == 4 || (order == GT_YEAR_FIRST && fields->digit_counts[last] < 4);
    const int *others = year_first ? &fields->numbers[1] : &fields->numbers[0];
    if (fields->named_month) {
        date->month = fields->named_month;
        date->day = has_day ? others[0] : 1;
    } else if (has_day && !year_first && order == GT_DAY_FIRST) {
        date->day = others[0];
        date->month = others[1];
    } else {
        date->month = others[0];
        date->day = has_day ? others[1] : 1;
    }

    const int year_index = year_first ? 0 : last;
    date->year = fields->numbers[year_index];
    if (has_day && fields->digit_counts[year_index] == 2) {
        date->year += date->year < PIVOT_YEAR ? 2000 : 1900;
        return true;
    }
    return fields->digit_counts[year_index] == 4;
}

static int days_in_month(int year, int month) {
    static const int DAYS[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    const bool is_leap_year = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return month == 2 && is_leap_year ? 29 : DAYS[month - 1];
}

static int leap_years_before(int year) {
    return (year - 1) / 4 - (year - 1) / 100 + (year - 1) / 400;
}

/* Whether the fields are a real date. If so, sets the days since 1970. */
static bool count_days(const date_fields *fields, gt_date_order order, double *days) {
    calendar_date date;
    if (count_fields(fields) < 2 || !interpret_fields(fields, order, &date)) {
        return false;
    }
    if (date.month < 1 || date.month > 12 || date.day < 1 ||
        date.day > days_in_month(date.year, date.month)) {
        return false;
    }
    const int leap_days = leap_years_before(date.year) - leap_years_before(EPOCH_YEAR);
    *days = 365.0 * (date.year - EPOCH_YEAR) + leap_days + date.day - 1;
    for (int month = 1; month < date.month; month++) {
        *days += days_in_month(date.year, month);
    }
    return true;
}

/* Reads a time zone, such as "Z" or "-05:00", if there is one, and converts `seconds` to UTC. */
static bool read_zone(const char **cursor, double *seconds) {
    skip_characters(cursor, " ");
    skip_one_of(cursor, UTC_NAMES, GT_COUNT(UTC_NAMES));
    const bool is_east = skip(cursor, "+");
    if (!is_east && !skip(cursor, "-")) {
        return true;
    }
    int hours = 0;
    int minutes = 0;
    if (read_digits(cursor, 2, &hours) == 0) {
        return false;
    }
    skip(cursor, ":");
    read_digits(cursor, 2, &minutes);
    const int offset = SECONDS_PER_HOUR * hours + SECONDS_PER_MINUTE * minutes;
    *seconds -= is_east ? offset : -offset;
    return hours <= MAX_ZONE_HOURS && minutes < 60;
}

/* Reads the minutes or the seconds if they come next, after `separator` or after nothing. They must
 * have two digits. */
static bool read_clock_field(const char **cursor, const char *separator, int *number) {
    if (!skip(cursor, separator) && count_digits(*cursor) == 0) {
        return true;
    }
    return read_digits(cursor, 2, number) == 2;
}

static double read_fraction(const char **cursor) {
    double fraction = 0;
    if (skip(cursor, ".") || skip(cursor, ",")) {
        for (int place = 1; count_digits(*cursor) > 0; place++) {
            fraction += (**cursor - '0') * pow(10, -place);
            (*cursor)++;
        }
    }
    return fraction;
}

/* Reads a time such as 20:30, 8.30 pm or 203000Z, and sets the seconds since midnight. Without a
 * date it may be an elapsed time, which can pass 24 hours. */
static bool read_clock(const char **cursor, bool has_date, double *total_seconds) {
    int hours = 0;
    int minutes = 0;
    int seconds = 0;
    if (read_digits(cursor, 2, &hours) == 0) {
        return false;
    }
    const char *separator = **cursor == '.' ? "." : ":";
    if (!read_clock_field(cursor, separator, &minutes) ||
        !read_clock_field(cursor, separator, &seconds)) {
        return false;
    }
    const double fraction = read_fraction(cursor);

    skip_characters(cursor, " ");
    const bool is_pm = skip(cursor, "pm") || skip(cursor, "p.m.");
    const bool is_12_hour = is_pm || skip(cursor, "am") || skip(cursor, "a.m.");
    bool is_valid = minutes < 60 && seconds <= 60; /* There are leap seconds. */
    if (is_12_hour) {
        is_valid = is_valid && hours <= 12;
        hours = hours % 12 + (is_pm ? 12 : 0);
    } else if (has_date) {
        is_valid = is_valid && hours <= 24;
    }
    *total_seconds = SECONDS_PER_HOUR * hours + SECONDS_PER_MINUTE * minutes + seconds + fraction;
    return is_valid && read_zone(cursor, total_seconds);
}

bool gt_read_time(const char *cell, gt_date_order order, double *seconds) {
    const char *cursor = cell;
    const date_fields fields = read_date_fields(&cursor);
    const bool has_date = count_fields(&fields) > 0;
    skip_characters(&cursor, " ,T:"); /* SAS has a colon here, as in 05JAN2024:08:30. */

    double days = 0;
    double clock = 0;
    bool is_valid =
        has_date ? count_days(&fields, order, &days) : gt_starts_with_time_of_day(cursor);
    if (is_valid && *cursor) {
        is_valid = read_clock(&cursor, has_date, &clock) && !*cursor;
    }
    *seconds = SECONDS_PER_DAY * days + clock;
    return is_valid;
}

bool gt_is_compact_date(const char *cell) {
    const size_t digits = count_digits(cell);
    const char *cursor = cell;
    int year = 0;
    read_digits(&cursor, 4, &year);
    double seconds = 0;
    return has_compact_length(digits) && cell[digits] == '\0' && year >= FIRST_PLAUSIBLE_YEAR &&
           year <= LAST_PLAUSIBLE_YEAR && gt_read_time(cell, GT_YEAR_FIRST, &seconds);
}
