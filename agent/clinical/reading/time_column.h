/* Finding out how a table of visits writes its times. A date such as 01/02/2024 can be read only
 * once the whole column has shown whether the day or the month comes first. */
#ifndef GT_CLINICAL_READING_TIME_COLUMN_H
#define GT_CLINICAL_READING_TIME_COLUMN_H

#include "clinical/visits.h"

typedef enum { GT_TIMES_UNSEEN, GT_TIMES_NUMBERS, GT_TIMES_OF_DAY, GT_TIMES_DATES } gt_time_kind;

enum { GT_DATE_ORDER_COUNT = GT_YEAR_FIRST + 1 };

/* What the cells so far have shown. It starts as zeros. */
typedef struct {
    gt_time_kind kind;
    /* For each gt_date_order, the first cell that cannot be read in that order. For GT_DATES_AUTO
     * it is the first cell whose meaning depends on the order. The line is 0 if there is none. */
    struct {
        long line;
        gt_word cell;
    } counterexamples[GT_DATE_ORDER_COUNT];
    gt_word short_year;    /* a date such as 01/02/03, whose year might come first; or empty */
    bool has_plain_number; /* one that is no date such as 20240131 */
} gt_time_column;

/* Takes in the time of the table's present row, or refuses it. */
gt_status gt_time_column_add(gt_time_column *times, const gt_table *table, int column,
                             gt_error *error);

/* Once every row is in, takes numbers for dates if all are such as 20240131. */
void gt_time_column_choose_kind(gt_time_column *times, gt_date_order asked, gt_visits *visits);

/* Sets visits->schema.dates, once every row is in. The order that the user `asked` for decides,
 * else the table itself, else the order that the schema had. */
gt_status gt_time_column_choose_order(const gt_time_column *times, gt_date_order asked,
                                      gt_visits *visits, gt_error *error);

/* Sets visits->schema.time_unit, and warns if the model counts time in another. */
void gt_time_column_choose_unit(const gt_time_column *times, gt_visits *visits);

#endif
