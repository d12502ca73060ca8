/* Reads numbers as people write them, with a decimal point or a decimal comma. */
#ifndef GT_TABLE_NUMBERS_H
#define GT_TABLE_NUMBERS_H

#include <stdbool.h>

/* Whether all of `cell` is a finite number whose decimal mark is `mark`, which is '.' or ','. The
 * other mark, a space or an apostrophe may separate thousands. */
bool gt_read_number(const char *cell, char mark, double *value);

/* Whether `cell` is a number under either decimal mark. */
bool gt_cell_is_number(const char *cell);

/* Whether `cell` is yes, y or true, which are 1, or no, n or false, which are 0, in any case. */
bool gt_read_boolean(const char *cell, double *value);

/* Whether `cell` is a flag: a truth value in any usual spelling, 1, 0, or empty, which is false. */
bool gt_read_flag(const char *cell, bool *is_set);

/* Whether `cell` is a whole array as Python prints it, such as "[0.1 0.2]" or "tensor([1., 2.])".
 */
bool gt_cell_is_array(const char *cell);

/* Whether `cell` stands for a missing value: it is empty, or a word such as NA. */
bool gt_is_missing(const char *cell);

#endif
