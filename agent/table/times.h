/* Reads dates and times of day, in the spellings that tables have. */
#ifndef GT_TABLE_TIMES_H
#define GT_TABLE_TIMES_H

#include <stdbool.h>

/* The order of a date's numbers, which says what 01/02/2024 means. */
#define GT_DATE_ORDERS "auto|dmy|mdy|ymd"
typedef enum { GT_DATES_AUTO, GT_DAY_FIRST, GT_MONTH_FIRST, GT_YEAR_FIRST } gt_date_order;

/* Whether all of `cell` is a date, a time of day or both. Sets the seconds since 1970, in UTC if
 * the cell has a time zone. `order` counts only where the cell is ambiguous. */
bool gt_read_time(const char *cell, gt_date_order order, double *seconds);

/* Whether `cell` is only digits, and a date of a plausible year, such as 20240131 or 202401310830.
 */
bool gt_is_compact_date(const char *cell);

/* Whether `text` starts with an hour and a colon, so that no date comes first. */
bool gt_starts_with_time_of_day(const char *text);

#endif
