/* Dates and times of day, in the spellings that tables have. */
#ifndef GT_TABLE_TIMES_H
#define GT_TABLE_TIMES_H

#include <stdbool.h>

/* What 01/02/2024 means. */
#define GT_DATE_ORDERS "auto|dmy|mdy|ymd"
typedef enum { GT_DATES_AUTO, GT_DAY_FIRST, GT_MONTH_FIRST, GT_YEAR_FIRST } gt_date_order;

/* Whether all of `cell` is a date, a time of day or both. Sets the seconds since 1970, in UTC if
 * the cell has a zone. `order` counts only where the cell leaves it open. */
bool gt_read_time(const char *cell, gt_date_order order, double *seconds);

/* Whether a time starts with its hour, and so has no date. */
bool gt_is_clock(const char *at);

#endif
