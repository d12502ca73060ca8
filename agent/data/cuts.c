#include "data/cuts.h"

#include "base/floats.h"
#include "base/json.h"

/* A threshold in a gap lies within this share of it, about its middle. */
static const double MIDDLE_SHARE = 0.9;

/* A number in [low, high) with as few significant digits as possible. */
static double roundest_from(double low, double high) {
    if (low <= 0 && high > 0) {
        return 0;
    }
    for (int digits = 1; digits < GT_DOUBLE_DIGITS; digits++) {
        const double candidates[] = {gt_round_to_digits(low + (high - low) / 2, digits),
                                     gt_round_to_digits(low, digits)};
        for (int i = 0; i < GT_COUNT(candidates); i++) {
            if (candidates[i] >= low && candidates[i] < high) {
                return candidates[i];
            }
        }
    }
    return low;
}

double gt_roundest_between(double low, double high) {
    const double middle = low + (high - low) / 2;
    for (int digits = 1; digits < GT_DOUBLE_DIGITS; digits++) {
        const double candidate = gt_round_to_digits(middle, digits);
        /* An end that came from a float is a hair off the number that it stands for. */
        if (fabs(candidate - middle) < MIDDLE_SHARE * (high - low) / 2) {
            return candidate;
        }
    }
    return middle;
}

/* The index of the first value above sorted[index], or `count` if there is none. */
static int next_distinct(const double *sorted, int count, int index) {
    int next = index + 1;
    while (next < count && sorted[next] == sorted[index]) {
        next++;
    }
    return next;
}

/* How many values lie between one cut and the next. It is 1 if every distinct value can have a bin
 * of its own. */
static int choose_stride(const double *sorted, int count, int max_cuts) {
    int gaps = 0;
    for (int i = 1; i < count; i++) {
        if (sorted[i] > sorted[i - 1]) {
            gaps++;
        }
    }
    if (gaps <= max_cuts) {
        return 1;
    }
    return (count + max_cuts - 2) / GT_MAX(1, max_cuts - 1);
}

void gt_cuts_find(gt_cuts *cuts, double *values, int count, int max_cuts) {
    gt_sort(values, count);
    const int stride = choose_stride(values, count, max_cuts);
    cuts->count = 0;
    int low = 0;
    while (cuts->count < max_cuts) {
        const int next = next_distinct(values, count, low);
        if (next >= count) {
            break;
        }
        /* A value that is repeated for more than a stride gets a cut right above it. */
        const int high = GT_MIN(count - 1, GT_MAX(next, low + stride));
        cuts->thresholds[cuts->count++] = roundest_from(values[low], values[high]);
        low = high;
    }
}

void gt_cuts_move_off_values(gt_cuts *cuts, const double *sorted, int count) {
    int above = 0;
    for (int cut = 0; cut < cuts->count; cut++) {
        double *threshold = &cuts->thresholds[cut];
        while (above + 1 < count && sorted[above] <= *threshold) {
            above++;
        }
        if (sorted[above - 1] == *threshold) {
            *threshold = gt_roundest_between(sorted[above - 1], sorted[above]);
        }
    }
}

int gt_cuts_bin(const gt_cuts *cuts, double value) {
    int low = 0;
    int high = cuts->count;
    while (low < high) {
        const int middle = (low + high) / 2;
        if (value > cuts->thresholds[middle]) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}
