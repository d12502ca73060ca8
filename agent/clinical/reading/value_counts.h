/* Counting the different values in one column of a table, as pandas' value_counts() does. */
#ifndef GT_CLINICAL_READING_VALUE_COUNTS_H
#define GT_CLINICAL_READING_VALUE_COUNTS_H

#include "table/table.h"

/* Counting stops once a column has more different values than this. */
enum { GT_MAX_DISTINCT_VALUES = 1000 };

typedef enum {
    GT_COLUMN_FEATURE,  /* may be numbers, of which only the first few are listed */
    GT_COLUMN_CATEGORY, /* every value is listed, as text */
    GT_COLUMN_ACTION    /* every value is listed, and numbers go by value, so that 1.0 is 1 */
} gt_column_role;

typedef struct {
    const char *text;
    double number; /* NaN unless it is a number in the action column */
    int count;
    long line; /* of its first cell */
} gt_distinct_value;

typedef struct {
    int column; /* of the table */
    gt_column_role role;

    /* Each cell that is not missing is one of these three. A boolean is such as yes or false. */
    int numbers;
    int booleans;
    int words;

    int distinct;              /* at most GT_MAX_DISTINCT_VALUES + 1 */
    gt_distinct_value *values; /* [distinct], sorted: numbers by size, then the rest by name */
} gt_value_counts;

/* The counts live in the table's arena. */
gt_status gt_value_counts_init(gt_value_counts *counts, gt_table *table, int column,
                               gt_column_role role, gt_error *error);

/* Counts the cell of the table's present row, which must not be missing. */
gt_status gt_value_counts_add(gt_value_counts *counts, gt_table *table, gt_error *error);

/* Reorders the values from the commonest down. No cell may be added afterwards. */
void gt_value_counts_sort_by_frequency(gt_value_counts *counts);

/* Drops all but the `limit` commonest values, and leaves those sorted as before. */
void gt_value_counts_keep_commonest(gt_value_counts *counts, int limit);

/* The values' names in their present order: [distinct]. Check the arena afterwards. */
const char *const *gt_value_counts_names(const gt_value_counts *counts, gt_arena *arena);

#endif
