/* Splits a cell that holds a number with text around it, as laboratories write them. */
#ifndef GT_TABLE_MEASUREMENTS_H
#define GT_TABLE_MEASUREMENTS_H

#include <stdbool.h>

typedef enum {
    GT_MEASURED_EXACT,  /* 1.5, or 1.5 mmol/L */
    GT_MEASURED_LIMIT,  /* <0.01, or >= 60 mL/min */
    GT_MEASURED_PAIR,   /* 120/80 */
    GT_MEASURED_MARKED, /* ~5, pH 7.4 or 1.5 +/- 0.1, where the text may change the meaning */
} gt_measurement_kind;

typedef struct {
    gt_measurement_kind kind;
    int side; /* -1 if the value lies strictly below the number, 1 if above, and else 0 */
    char number[48];
    const char *unit; /* It points into the cell, and is empty if there is none. */
} gt_measurement;

/* Returns false for any other cell, such as a word, a date or the range 5-10. */
bool gt_split_measurement(const char *cell, gt_measurement *measurement);

#endif
