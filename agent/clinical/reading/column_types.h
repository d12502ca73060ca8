/* Telling a column of numbers with some text in it from a column of categories. */
#ifndef GT_CLINICAL_READING_COLUMN_TYPES_H
#define GT_CLINICAL_READING_COLUMN_TYPES_H

#include "clinical/reading/value_counts.h"

/* Whether the column is meant as numbers. The reader of its cells then refuses any that is none,
 * which is safer than to take the measurements for unordered labels. */
bool gt_is_meant_as_numbers(const gt_value_counts *counts);

/* One of the column's values that is a measurement, or one of many that start with a digit; or
 * NULL. */
const gt_distinct_value *gt_find_number(const gt_value_counts *counts);

/* A word among actions that are otherwise numbered, or NULL. Of several, it prefers one that may
 * mean "not recorded". */
const gt_distinct_value *gt_find_stray_action(const gt_value_counts *actions);

/* Whether exports write this, as they do "?" or "unknown", where no action was recorded. */
bool gt_may_mean_not_recorded(const char *name);

/* The index of the first action that means doing nothing, or else of the first that negates, such
 * as "Not treated". It is -1 if there is neither. */
int gt_find_no_action(const char *const *names, int count);

#endif
