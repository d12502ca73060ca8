#include "base/interval.h"

#include "base/error.h"

double gt_student_quantile(int degrees) {
    static const double FIRST[] = {12.706205, 4.302653, 3.182446, 2.776445, 2.570582,
                                   2.446912,  2.364624, 2.306004, 2.262157};
    if (degrees <= GT_COUNT(FIRST)) {
        return FIRST[degrees - 1];
    }
    /* The expansion about the normal quantile, in powers of 1 / degrees. */
    static const double TERMS[] = {1.959964, 2.372271, 2.822499, 2.555850, 1.589534};
    double quantile = 0;
    for (int power = GT_COUNT(TERMS) - 1; power >= 0; power--) {
        quantile = quantile / degrees + TERMS[power];
    }
    return quantile;
}

gt_interval gt_mean_interval(const gt_moments *moments) {
    if (moments->count < 2) {
        return (gt_interval){.low = NAN, .high = NAN};
    }
    const double standard_error = gt_moments_std(moments) / sqrt(moments->count - 1);
    const double radius = gt_student_quantile((int)moments->count - 1) * standard_error;
    return (gt_interval){.low = moments->mean - radius, .high = moments->mean + radius};
}
