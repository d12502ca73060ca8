/* Round thresholds that cut a column's values into bins of about equal size. */
#ifndef GT_DATA_CUTS_H
#define GT_DATA_CUTS_H

enum { GT_MOST_CUTS = 255 };

typedef struct {
    int count;
    double at[GT_MOST_CUTS]; /* rising; each has values at or below it, and above it */
} gt_cuts;

/* Sorts `values`, which are finite, and makes up to `most` cuts. */
void gt_cuts_find(gt_cuts *cuts, double *values, int count, int most);

/* How many cuts lie below `value`. */
int gt_cuts_bin(const gt_cuts *cuts, double value);

#endif
