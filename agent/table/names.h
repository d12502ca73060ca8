/* Compares the names of columns and categories loosely, since people type them in many ways. */
#ifndef GT_TABLE_NAMES_H
#define GT_TABLE_NAMES_H

#include <stdbool.h>

/* As strcmp(), but letter case does not count, nor how the gaps between words are spelt, nor which
 * of Unicode's spellings a character has. So "Heart Rate" equals "heart_rate". */
int gt_compare_names(const char *a, const char *b);

/* Whether gt_compare_names() finds it among them. An entry of `names` may be NULL. */
bool gt_name_is_among(const char *name, const char *const *names, int count);

#endif
