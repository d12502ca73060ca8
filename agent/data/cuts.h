/* Quantile binning: round thresholds that cut a column's values into bins of about equal size. */
#ifndef GT_DATA_CUTS_H
#define GT_DATA_CUTS_H

/* With this many, a bin's number fits in a byte. */
enum { GT_MAX_CUTS = 255 };

typedef struct {
    int count;
    double
        thresholds[GT_MAX_CUTS]; /* rising; each has some value at or below it, and some above it */
} gt_cuts;

/* Sorts `values`, which must be finite, and makes up to `max_cuts` cuts. */
void gt_cuts_find(gt_cuts *cuts, double *values, int count, int max_cuts);

/* Moves each cut that lies on one of the sorted values into the gap above it. No bin changes. */
void gt_cuts_move_off_values(gt_cuts *cuts, const double *sorted, int count);

/* A number with few significant digits near the middle of two others, and on neither. */
double gt_roundest_between(double low, double high);

/* The bin of a value, which is the number of cuts below it. */
int gt_cuts_bin(const gt_cuts *cuts, double value);

#endif
