/* The cells of a table of visits that stand for a missing value: the usual spellings, the lone
 * point of SAS and Stata, and the words and numbers of --missing. */
#ifndef GT_CLINICAL_READING_MISSING_WORDS_H
#define GT_CLINICAL_READING_MISSING_WORDS_H

#include "table/table.h"

typedef struct {
    const char *text;
    double number; /* NaN for a word */
    int column;    /* of the table, or -1 if it holds in all */
} gt_missing_word;

typedef struct {
    int count;
    gt_missing_word *words;
} gt_missing_words;

/* Adds those of `more` that `*list` lacks. Both are as --missing takes them, or NULL. */
gt_status gt_missing_words_join(const char **list, const char *more, gt_arena *arena,
                                gt_error *error);

/* `list` may be NULL. The words live in the table's arena. */
gt_status gt_missing_words_parse(gt_missing_words *missing, const char *list, gt_table *table,
                                 gt_error *error);

/* Whether the cell of the table's present row is missing. */
bool gt_missing_words_match(const gt_missing_words *missing, const gt_table *table, int column);

#endif
