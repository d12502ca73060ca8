/* Confidence intervals of a mean. */
#ifndef GT_BASE_INTERVAL_H
#define GT_BASE_INTERVAL_H

#include "base/moments.h"

typedef struct {
    double low, high;
} gt_interval;

/* The 97.5% quantile of Student's t distribution, to five digits. `degrees` is at least 1. */
double gt_student_quantile(int degrees);

/* Student's 95% interval for the mean of independent values. Both ends are NaN for fewer than two
 * values, which say nothing about the spread. */
gt_interval gt_mean_interval(const gt_moments *moments);

#endif
