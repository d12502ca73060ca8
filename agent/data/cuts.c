#include "data/cuts.h"

#include "base/floats.h"
#include "base/json.h"

/* The number of fewest digits from `low` up to just below `high`. */
static double roundest(double low, double high) {
    if (low <= 0 && high > 0) {
        return 0;
    }
    for (int digits = 1; digits < GT_DOUBLE_DIGITS; digits++) {
        const double tries[] = {gt_to_digits(low + (high - low) / 2, digits),
                                gt_to_digits(low, digits)};
        for (int i = 0; i < GT_COUNT(tries); i++) {
            if (tries[i] >= low && tries[i] < high) {
                return tries[i];
            }
        }
    }
    return low;
}

void gt_cuts_find(gt_cuts *cuts, double *values, int count, int most) {
    gt_sort(values, count);
    int distinct = count > 0;
    for (int i = 1; i < count; i++) {
        distinct += values[i] > values[i - 1];
    }
    /* Each cut lies between two marks. Few different values are all marks. */
    const int stride = distinct <= most + 1 ? 1 : (count + most - 2) / GT_MAX(1, most - 1);
    cuts->count = 0;
    for (int low = 0; cuts->count < most;) {
        int end = low;
        while (end + 1 < count && values[end + 1] == values[low]) {
            end++;
        }
        if (end + 1 >= count) {
            break;
        }
        /* A value that many share gets a cut of its own. */
        const int high = GT_MIN(count - 1, GT_MAX(end + 1, low + stride));
        cuts->at[cuts->count++] = roundest(values[low], values[high]);
        low = high;
    }
}

int gt_cuts_bin(const gt_cuts *cuts, double value) {
    int low = 0;
    for (int high = cuts->count; low < high;) {
        const int middle = (low + high) / 2;
        *(value > cuts->at[middle] ? &low : &high) = middle + (value > cuts->at[middle]);
    }
    return low;
}
