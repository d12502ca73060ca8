/* Hand-written rules may read a trend by its name alone. But a table may have a column of that very
 * name, such as weight_change, so only the table can tell which is meant. */
#ifndef GT_CLINICAL_READING_NAMED_TRENDS_H
#define GT_CLINICAL_READING_NAMED_TRENDS_H

#include "data/schema.h"

typedef bool (*gt_column_test)(const void *table, const char *name);

/* Where the schema reads a column that the table lacks, and that is named as a trend which the
 * table can give, it reads that trend instead. It gets new arrays in `arena`, and the old ones
 * stay. */
gt_status gt_find_named_trends(gt_schema *schema, gt_column_test has_column, const void *table,
                               gt_arena *arena, gt_error *error);

#endif
